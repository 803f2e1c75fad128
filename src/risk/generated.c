#include "postgres.h"

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"

#include "base/work.h"
#include "pg/lineage.h"
#include "risk/generated.h"

struct GeneratedColumns
{
	const Source *source;
	const RangeTblEntry *from;
	List *sensitive;
	Lineage *lineages; /* for each of the source's columns */
};

static const char *
name_at(const GeneratedColumns *generated, int position)
{
	return NameStr(TupleDescAttr(generated->source->columns, position)->attname);
}

static bool
is_sensitive(const GeneratedColumns *generated, int position)
{
	return column_position(generated->sensitive, name_at(generated, position)) >= 0;
}

GeneratedColumns *
generated_columns(const Source *source, const RangeTblEntry *from, List *sensitive)
{
	GeneratedColumns *generated = WORK_ALLOC(GeneratedColumns, 1);
	Query *query = linitial(QueryRewrite(copyObject(source->query)));

	*generated =
	    (GeneratedColumns){source, from, sensitive, WORK_ALLOC(Lineage, source->columns->natts)};
	for (int i = 0; i < source->columns->natts; i++)
		generated->lineages[i] = lineage_of(query, (AttrNumber) (i + 1));
	return generated;
}

/* Over its own table's columns, or NULL if it is not generated. */
static Node *
table_formula(TableColumn column)
{
	if (!get_attgenerated(column.table->relid, column.number))
		return NULL;

	Relation table = table_open(column.table->relid, AccessShareLock);
	Node *formula = build_column_default(table, column.number);

	table_close(table, NoLock);
	return formula;
}

/* The position of a sensitive column that comes from a table's column, or -1. */
static int
sensitive_heir(const GeneratedColumns *generated, TableColumn column)
{
	for (int i = 0; i < generated->source->columns->natts; i++)
		if (lineage_has(&generated->lineages[i], column) && is_sensitive(generated, i))
			return i;
	return -1;
}

/* The position of a column that is a table's column unchanged, or -1. */
static int
plain_heir(const GeneratedColumns *generated, TableColumn column)
{
	int sensitive = sensitive_heir(generated, column);

	if (sensitive >= 0)
		return generated->lineages[sensitive].is_computed ? -1 : sensitive;
	for (int i = 0; i < generated->source->columns->natts; i++)
		if (lineage_has(&generated->lineages[i], column) && !generated->lineages[i].is_computed)
			return i;
	return -1;
}

static bool
follows_sensitive(const GeneratedColumns *generated, const RangeTblEntry *table, List *inputs)
{
	ListCell *cell;

	foreach (cell, inputs)
		if (sensitive_heir(generated, (TableColumn){table, lfirst_node(Var, cell)->varattno}) >= 0)
			return true;
	return false;
}

static __attribute__((noreturn)) void
reject_stale(const char *name, TableColumn origin)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("model reads column \"%s\", which the audit cannot recompute", name),
	        errdetail("It comes from generated column \"%s\" of \"%s\", which follows a sensitive "
	                  "column.",
	                  get_attname(origin.table->relid, origin.number, false),
	                  get_rel_name(origin.table->relid)),
	        errhint("Select that column and all of its inputs unchanged, or write its formula "
	                "into the model."));
}

/* A table's dropped columns have numbers too. */
static AttrNumber
number_in_from(const GeneratedColumns *generated, int position)
{
	List *names = generated->from->eref->colnames;
	int i = 0;

	while (strcmp(strVal(list_nth(names, i)), name_at(generated, position)) != 0)
		i++;
	return (AttrNumber) (i + 1);
}

static Node *
with_collation(Node *formula, Oid collation)
{
	if (exprCollation(formula) == collation)
		return formula;

	CollateExpr *collated = makeNode(CollateExpr);

	collated->arg = (Expr *) formula;
	collated->collOid = collation;
	collated->location = -1;
	return (Node *) collated;
}

Node *
generated_formula(GeneratedColumns *generated, const char *name)
{
	int position = 0;
	ListCell *cell;
	ListCell *input;

	while (strcmp(name_at(generated, position), name) != 0)
		position++;
	if (is_sensitive(generated, position))
		return NULL;
	foreach (cell, generated->lineages[position].origins)
	{
		TableColumn origin = *(TableColumn *) lfirst(cell);
		Node *formula = table_formula(origin);
		List *inputs = pull_var_clause(formula, 0);

		if (!follows_sensitive(generated, origin.table, inputs))
			continue;
		foreach (input, inputs)
		{
			Var *var = lfirst(input);
			int heir = plain_heir(generated, (TableColumn){origin.table, var->varattno});

			if (heir < 0 || generated->lineages[position].is_computed)
				reject_stale(name, origin);
			var->varattno = number_in_from(generated, heir);
		}
		return with_collation(formula,
		                      TupleDescAttr(generated->source->columns, position)->attcollation);
	}
	return NULL;
}
