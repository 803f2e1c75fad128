#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "base/work.h"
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

		if (origin->table == column.table && origin->number == column.number)
			return true;
	}
	return false;
}

static void
add_origin(Lineage *lineage, TableColumn column)
{
	if (!lineage_has(lineage, column))
		lineage->origins =
		    lappend(lineage->origins, memcpy(WORK_ALLOC(TableColumn, 1), &column, sizeof(column)));
}

/* Column 0 stands for all of them. */
static void
trace_output(Query *query, AttrNumber column, Tracing outer)
{
	Tracing inner = {outer.lineage, lcons(query, list_copy(outer.queries))};
	ListCell *cell;

	check_stack_depth();
	if (query->setOperations)
	{
		inner.lineage->is_computed = true;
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

	const RangeTblEntry *entry = rt_fetch(var->varno, linitial_node(Query, at.queries)->rtable);

	at.lineage->is_computed |= var->varattno == 0;
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			for (int number = 1; number <= list_length(entry->eref->colnames); number++)
				if (var->varattno == 0 || var->varattno == number)
					add_origin(at.lineage, (TableColumn){entry, number});
			break;
		case RTE_SUBQUERY:
			trace_output(entry->subquery, var->varattno, at);
			break;
		case RTE_CTE:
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
	Lineage lineage = {0};

	trace_output(query, column, (Tracing){&lineage, NIL});
	return lineage;
}
