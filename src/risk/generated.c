#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "pg/lineage.h"
#include "risk/generated.h"

struct GeneratedColumns
{
	const Source *source;
	const RangeTblEntry *from;
	List *sensitive;
	Lineage *lineages; /* for each of the source's columns */
	Bitmapset *plain;  /* the positions of those that were found to need no formula */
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
	Query *query = lineage_prepare(source->query);

	*generated =
	    (GeneratedColumns){source, from, sensitive, WORK_ALLOC(Lineage, source->columns->natts)};
	for (int i = 0; i < source->columns->natts; i++)
		generated->lineages[i] = lineage_of(query, (AttrNumber) (i + 1));
	return generated;
}

/* The table in which a column is generated: its own, else a partition or child; or InvalidOid. */
static Oid
generating_table(TableColumn column, const char *name)
{
	ListCell *cell;

	if (get_attgenerated(column.table, column.number))
		return column.table;
	if (has_subclass(column.table))
		foreach (cell, find_all_inheritors(column.table, AccessShareLock, NULL))
		{
			AttrNumber number = get_attnum(lfirst_oid(cell), name);

			if (number != InvalidAttrNumber && get_attgenerated(lfirst_oid(cell), number))
				return lfirst_oid(cell);
		}
	return InvalidOid;
}

static Node *
table_formula(Oid relation, const char *name)
{
	Relation table = table_open(relation, AccessShareLock);
	Node *formula = build_column_default(table, get_attnum(relation, name));

	table_close(table, NoLock);
	return formula;
}

static bool
has_name(const GeneratedColumns *generated, int position, const char *name)
{
	ListCell *cell;

	foreach (cell, generated->lineages[position].origins)
	{
		const TableColumn *origin = lfirst(cell);

		if (strcmp(get_attname(origin->table, origin->number, false), name) == 0)
			return true;
	}
	return strcmp(name_at(generated, position), name) == 0;
}

/*
 * The position of the source's column that stands for a formula's input, or -1. That is a sensitive
 * one that comes from it, else one that is the input unchanged. Failing those it is a sensitive one
 * of its name, since a join shows only one of two equal columns.
 */
static int
find_input(const GeneratedColumns *generated, TableColumn input, const char *name)
{
	int unchanged = -1;
	int namesake = -1;

	for (int i = 0; i < generated->source->columns->natts; i++)
	{
		bool comes_from_it = lineage_has(&generated->lineages[i], input);

		if (comes_from_it && is_sensitive(generated, i))
			return i;
		if (comes_from_it && !generated->lineages[i].is_computed)
			unchanged = i;
		else if (is_sensitive(generated, i) && has_name(generated, i, name))
			namesake = i;
	}
	return unchanged >= 0 ? unchanged : namesake;
}

[[noreturn]] static void
reject_stale(const char *name, const char *obstacle)
{
	ereport(
	    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	    errmsg("model reads column \"%s\", which the audit cannot recompute", name),
	    errdetail("It comes from a column that is generated from a sensitive one, and %s.",
	              obstacle),
	    errhint("Select that column and all of its inputs unchanged, or leave it out and write its "
	            "formula into the model."));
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

/* One origin's formula over the source's columns, if it follows a sensitive one; else NULL. */
static Node *
origin_formula(const GeneratedColumns *generated, TableColumn origin, const char *shown)
{
	const char *name = get_attname(origin.table, origin.number, false);
	Oid table = generating_table(origin, name);
	Node *formula = OidIsValid(table) ? table_formula(table, name) : NULL;
	const char *obstacle = NULL;
	bool follows_sensitive = false;
	ListCell *cell;

	foreach (cell, pull_var_clause(formula, 0))
	{
		Var *var = lfirst(cell);
		const char *input = get_attname(table, var->varattno, false);
		int position = find_input(
		    generated, (TableColumn){origin.entry, origin.table, get_attnum(origin.table, input)},
		    input);

		follows_sensitive |= position >= 0 && is_sensitive(generated, position);
		if (position < 0 || generated->lineages[position].is_computed ||
		    TupleDescAttr(generated->source->columns, position)->atttypid != var->vartype)
			obstacle = psprintf("the source does not have its input \"%s\" unchanged", input);
		else
			var->varattno = number_in_from(generated, position);
	}
	if (follows_sensitive && obstacle)
		reject_stale(shown, obstacle);
	return follows_sensitive ? formula : NULL;
}

Node *
generated_formula(GeneratedColumns *generated, const SourceColumn *column)
{
	const char *name = column->name;
	int position = column->position;
	Node *formula = NULL;
	bool origins_agree = true;
	ListCell *cell;

	if (position < 0 || is_sensitive(generated, position) ||
	    bms_is_member(position, generated->plain))
		return NULL;
	foreach (cell, generated->lineages[position].origins)
	{
		Node *own = origin_formula(generated, *(TableColumn *) lfirst(cell), name);

		origins_agree &= foreach_current_index(cell) == 0 || equal(own, formula);
		formula = own ? own : formula;
	}
	if (!formula)
	{
		generated->plain = bms_add_member(generated->plain, position);
		return NULL;
	}

	Form_pg_attribute declared = TupleDescAttr(generated->source->columns, position);

	if (generated->lineages[position].is_computed || exprType(formula) != declared->atttypid)
		reject_stale(name, "the source changes it");
	if (!origins_agree)
		reject_stale(name, "the branches of the source have different formulas for it");
	return with_collation(formula, declared->attcollation);
}
