#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/base/work.h"
#include "pg/compat.h"
#include "pg/lineage.h"

typedef struct Tracing
{
	Lineage *lineage;
	List *queries; /* the one being read, and then those around it */
} Tracing;

static bool trace(Node *node, void *context);

bool
lineage_has(const Lineage *lineage, TableColumn column)
{
	ListCell *cell;

	foreach (cell, lineage->origins)
	{
		const TableColumn *origin = lfirst(cell);

		if (origin->entry == column.entry && origin->number == column.number)
			return true;
	}
	return false;
}

/* Here and below, column 0 stands for all of them. */
static void
add_origins(Lineage *lineage, const RangeTblEntry *entry, Oid table, AttrNumber column)
{
	for (int number = 1; number <= list_length(entry->eref->colnames); number++)
	{
		TableColumn origin = {entry, table, (AttrNumber) number};

		if ((column == 0 || column == number) && !lineage_has(lineage, origin))
			lineage->origins = lappend(lineage->origins,
			                           memcpy(WORK_ALLOC(TableColumn, 1), &origin, sizeof(origin)));
	}
}

Query *
lineage_prepare(const Query *query)
{
	Query *copy = copyObject((Query *) query);

	AcquireRewriteLocks(copy, true, false);
	return linitial(QueryRewrite(copy));
}

static void
expand_materialized_view(RangeTblEntry *entry)
{
	Relation view = table_open(entry->relid, AccessShareLock);

	entry->subquery = lineage_prepare(linitial(view->rd_rules->rules[0]->actions));
	entry->rtekind = RTE_SUBQUERY;
	table_close(view, NoLock);
}

/* For a function that returns a table's rows, that table. Otherwise InvalidOid. */
static Oid
table_returned(const RangeTblEntry *entry)
{
	if (list_length(entry->functions) != 1 || entry->funcordinality)
		return InvalidOid;
	return get_typ_typrelid(exprType(linitial_node(RangeTblFunction, entry->functions)->funcexpr));
}

static void
trace_output(Query *query, AttrNumber column, Tracing outer)
{
	Tracing inner = {outer.lineage, lcons(query, list_copy(outer.queries))};
	ListCell *cell;

	check_stack_depth();
	if (query->setOperations)
	{
		foreach (cell, query->rtable)
			if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY)
				trace_output(lfirst_node(RangeTblEntry, cell)->subquery, column, inner);
	}
	else
		foreach (cell, query->targetList)
			if (column == 0 || lfirst_node(TargetEntry, cell)->resno == column)
				trace((Node *) lfirst_node(TargetEntry, cell)->expr, &inner);
	list_free(inner.queries);
}

static void
trace_with_query(const RangeTblEntry *entry, AttrNumber column, Tracing at)
{
	ListCell *cell;

	at.queries = list_copy_tail(at.queries, (int) entry->ctelevelsup);
	foreach (cell, linitial_node(Query, at.queries)->cteList)
		if (strcmp(lfirst_node(CommonTableExpr, cell)->ctename, entry->ctename) == 0)
			trace_output((Query *) lfirst_node(CommonTableExpr, cell)->ctequery, column, at);
	list_free(at.queries);
}

static void
trace_listed(List *expressions, AttrNumber column, Tracing at)
{
	trace(column > 0 ? list_nth(expressions, column - 1) : expressions, &at);
}

static void
trace_column(const Var *var, Tracing at)
{
	at.queries = list_copy_tail(at.queries, (int) var->varlevelsup);

	RangeTblEntry *entry = rt_fetch(var->varno, linitial_node(Query, at.queries)->rtable);

	if (entry->rtekind == RTE_RELATION && entry->relkind == RELKIND_MATVIEW)
		expand_materialized_view(entry);
	at.lineage->is_computed |= var->varattno == 0;
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			add_origins(at.lineage, entry, entry->relid, var->varattno);
			break;
		case RTE_SUBQUERY:
			trace_output(entry->subquery, var->varattno, at);
			break;
		case RTE_CTE:
			at.lineage->is_computed |= entry->self_reference;
			if (!entry->self_reference)
				trace_with_query(entry, var->varattno, at);
			break;
		case RTE_JOIN:
			trace_listed(entry->joinaliasvars, var->varattno, at);
			break;
#if PG_VERSION_NUM >= 180000
		case RTE_GROUP:
			trace_listed(entry->groupexprs, var->varattno, at);
			break;
#endif
		default:
			if (OidIsValid(table_returned(entry)))
			{
				add_origins(at.lineage, entry, table_returned(entry), var->varattno);
				break;
			}
			at.lineage->is_computed = true;
			trace((Node *) entry->functions, &at);
			trace((Node *) entry->values_lists, &at);
	}
	list_free(at.queries);
}

static bool
trace(Node *node, void *context)
{
	const Tracing *at = context;

	work_check_interrupts();
	if (!node)
		return false;
	if (IsA(node, Var))
		trace_column((Var *) node, *at);
	else if (IsA(node, Query))
		trace_output((Query *) node, 0, *at);
	else
	{
		at->lineage->is_computed = true;
		expression_tree_walker(node, trace, context);
	}
	return false;
}

Lineage
lineage_of(Query *query, AttrNumber column)
{
	Lineage lineage = {};

	trace_output(query, column, (Tracing){&lineage, NIL});
	return lineage;
}
