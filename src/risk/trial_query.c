/*
 * Parameters in the query's text stand for trees that a parser hook builds. $1 is the model as it
 * is. With a column for each combination, $2 and up are the model with that combination's values
 * as constants, which the planner folds. With an array, $2 is the model in a loop over the
 * combinations, and $3 and up are the arrays of values that the loop reads.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_collate.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "base/work.h"
#include "risk/trial_query.h"

/* Each copy of the model has its own plan and its own functions' caches. */
#define MAX_COPIES 400
#define MAX_COPIED_TEXT ((size_t) 1024 * 1024)

#define MAX_COLUMNS 1600

#define FIRST_COPY 2
#define FIRST_ARRAY 3

typedef struct Combination
{
	const Grid *grid;
	int number;
} Combination;

static int
find_axis(const Grid *grid, const char *name)
{
	for (int axis = 0; axis < grid->axis_count; axis++)
		if (strcmp(grid->axes[axis]->column->name, name) == 0)
			return axis;
	return -1;
}

static Node *
constant_value(Var *column, const char *name, void *context)
{
	const Combination *combination = context;
	const Grid *grid = combination->grid;
	int axis = find_axis(grid, name);

	if (axis < 0 || grid->outside_axes[combination->number] >> axis & 1)
		return NULL;

	const ValueSet *set = grid->axes[axis]->values;

	return (Node *) makeConst(
	    column->vartype, column->vartypmod, column->varcollid, set->type->typlen,
	    set->values[grid_slots(grid, combination->number)[axis]], false, set->type->typbyval);
}

/* In the loop, NULL stands for leaving the column as it is. */
static Node *
looped_value(Var *column, const char *name, void *context)
{
	int axis = find_axis(context, name);

	if (axis < 0)
		return NULL;

	CoalesceExpr *choice = makeNode(CoalesceExpr);

	choice->coalescetype = column->vartype;
	choice->coalescecollid = column->varcollid;
	choice->args = list_make2(
	    makeVar(1, axis + 1, column->vartype, column->vartypmod, column->varcollid, 0), column);
	choice->location = -1;
	return (Node *) choice;
}

static Node *
loop_values(const Grid *grid, int axis)
{
	const ValueSet *set = grid->axes[axis]->values;
	const TypeCacheEntry *type = set->type;
	int length = grid->combinations;
	int lower_bound = 1;
	Datum *values = WORK_ALLOC(Datum, length);
	bool *nulls = WORK_ALLOC(bool, length);

	for (int combination = 0; combination < length; combination++)
	{
		nulls[combination] = grid->outside_axes[combination] >> axis & 1;
		if (!nulls[combination])
			values[combination] = set->values[grid_slots(grid, combination)[axis]];
	}

	ArrayType *array = construct_md_array(values, nulls, 1, &length, &lower_bound, type->type_id,
	                                      type->typlen, type->typbyval, type->typalign);

	return (Node *) makeConst(get_array_type(type->type_id), -1, set->collation, -1,
	                          PointerGetDatum(array), false, false);
}

static Node *
build_copy(ParseState *parser, TrialQuery *query, int combination)
{
	const Grid *grid = query->grid;
	Node *copy =
	    expression_build(grid->model, parser, constant_value, &(Combination){grid, combination});

	/* Copies that leave a value as it is are not computed for everyone. */
	if (!grid->model->is_immutable || grid->outside_axes[combination])
		return copy;
	assign_expr_collations(parser, copy);
	query->folded[combination] = eval_const_expressions(NULL, copy);
	for (int earlier = 0; earlier < combination; earlier++)
		if (query->answer_of[earlier] == earlier &&
		    equal(query->folded[earlier], query->folded[combination]))
		{
			query->answer_of[combination] = earlier;
			return (Node *) makeNullConst(grid->model->type, -1, exprCollation(copy));
		}
	return copy;
}

static Node *
build_parameter(ParseState *parser, ParamRef *parameter)
{
	TrialQuery *query = parser->p_ref_hook_state;
	const Grid *grid = query->grid;

	work_check_interrupts();
	if (parameter->number < FIRST_COPY)
		return expression_build(grid->model, parser, NULL, NULL);
	if (!query->answers_in_array)
		return build_copy(parser, query, parameter->number - FIRST_COPY);
	if (parameter->number < FIRST_ARRAY)
		return expression_build(grid->model, parser, looped_value, (void *) grid);
	return loop_values(grid, parameter->number - FIRST_ARRAY);
}

static void
set_up_parser(ParseState *parser, void *query)
{
	parser->p_paramref_hook = build_parameter;
	parser->p_ref_hook_state = query;
}

/* A combination that leaves a NULL as it is has no bearing on the people who have a value. */
static void
append_copy(StringInfo sql, const Grid *grid, int combination)
{
	appendStringInfoString(sql, ", CASE WHEN true");
	for (int axis = 0; axis < grid->axis_count; axis++)
		if (grid->outside_axes[combination] >> axis & 1 && !grid->axes[axis]->is_listed)
			appendStringInfo(sql, " AND %s IS NOT DISTINCT FROM NULL",
			                 grid->axes[axis]->column->sql);
	appendStringInfo(sql, " THEN $%d END", FIRST_COPY + combination);
}

static void
append_loop(StringInfo sql, const Grid *grid)
{
	appendStringInfo(sql, ", ARRAY(SELECT $%d FROM ROWS FROM (", FIRST_COPY);
	for (int axis = 0; axis < grid->axis_count; axis++)
		appendStringInfo(sql, "%spg_catalog.unnest($%d)", axis > 0 ? ", " : "", FIRST_ARRAY + axis);
	appendStringInfoString(sql, "))");
}

TrialQuery *
trial_query_build(const Grid *grid, List *columns)
{
	TrialQuery *query = WORK_ALLOC(TrialQuery, 1);
	StringInfoData sql;
	ListCell *cell;

	query->grid = grid;
	query->answers_in_array =
	    grid->combinations > Min(MAX_COPIES, MAX_COLUMNS - list_length(columns)) ||
	    grid->combinations * grid->model->text_length > MAX_COPIED_TEXT;
	query->answer_of = WORK_ALLOC(int, grid->combinations);
	query->folded = WORK_ALLOC(Node *, MAX_COPIES);
	for (int combination = 0; combination < grid->combinations; combination++)
		query->answer_of[combination] = combination;

	initStringInfo(&sql);
	appendStringInfoString(&sql, "SELECT ");
	foreach (cell, columns)
		appendStringInfo(&sql, "%s, ", (char *) lfirst(cell));
	for (int axis = 0; axis < grid->axis_count; axis++)
		appendStringInfo(&sql, "%s, ", grid->axes[axis]->column->sql);
	appendStringInfoString(&sql, "$1");
	if (query->answers_in_array)
		append_loop(&sql, grid);
	else
		for (int combination = 0; combination < grid->combinations; combination++)
			append_copy(&sql, grid, combination);
	appendStringInfo(&sql, " FROM %s", grid->source->sql);

	query->sql = sql.data;
	/* Only the hook matters, but Citus crashes on an empty list of parameters. */
	query->parameters = makeParamList(1);
	query->parameters->params[0] = (ParamExternData){.isnull = true};
	query->parameters->parserSetup = set_up_parser;
	query->parameters->parserSetupArg = query;
	return query;
}
