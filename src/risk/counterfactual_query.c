/*
 * Parameters in the query's text stand for trees that a parser hook builds. $1 is the model as it
 * is. With a column for each combination, $2 and up are the model with that combination's values
 * as constants, which the planner folds. With an array, $2 is the model in a loop over the
 * combinations, and $3 and up are the arrays of values that the loop reads.
 */
#include "postgres.h"

#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "pg/compat.h"
#include "pg/job.h"
#include "pg/read_only.h"
#include "pg/rescan.h"
#include "pg/settings.h"
#include "risk/counterfactual_query.h"

#define MAX_COPIES 400

/* The parser, the planner and the executor each copy a query's trees, and cannot be cancelled. */
#define TREE_GROWTH 8
#define MAX_COPIED_BYTES (8.0 * 1024 * 1024)

/* A subquery or SQL function has a plan and results of its own in each copy. This is a guess. */
#define BYTES_PER_SUBPLAN (32.0 * 1024 * 1024)

#define MAX_COLUMNS 1600

#define FIRST_COPY 2
#define FIRST_ARRAY 3

typedef struct ChosenCombination
{
	const ValueCombinations *combinations;
	int number;
} ChosenCombination;

static int
find_axis(const ValueCombinations *combinations, const char *name)
{
	for (int axis = 0; axis < combinations->axis_count; axis++)
		if (strcmp(combinations->axes[axis]->column->name, name) == 0)
			return axis;
	return -1;
}

static Node *
constant_value(Var *column, const char *name, void *context)
{
	const ChosenCombination *combination = context;
	const ValueCombinations *combinations = combination->combinations;
	int axis = find_axis(combinations, name);

	if (axis < 0 || combinations->outside_axes[combination->number] >> axis & 1)
		return NULL;

	const SensitiveAttribute *attribute = combinations->axes[axis];

	return (Node *) makeConst(
	    column->vartype, column->vartypmod, column->varcollid, attribute->type->typlen,
	    attribute->values[combinations_slots(combinations, combination->number)[axis]]->value,
	    false, attribute->type->typbyval);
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
loop_values(const ValueCombinations *combinations, int axis)
{
	const SensitiveAttribute *attribute = combinations->axes[axis];
	const TypeCacheEntry *type = attribute->type;
	int length = combinations->count;
	int lower_bound = 1;
	Datum *values = WORK_ALLOC(Datum, length);
	bool *nulls = WORK_ALLOC(bool, length);
	double bytes = 0;

	for (int combination = 0; combination < length; combination++)
	{
		nulls[combination] = combinations->outside_axes[combination] >> axis & 1;
		if (nulls[combination])
			continue;
		values[combination] =
		    attribute->values[combinations_slots(combinations, combination)[axis]]->value;
		bytes += (double) datumGetSize(values[combination], type->typbyval, type->typlen);
	}
	check_memory(TREE_GROWTH * combinations->axis_count * bytes);

	ArrayType *array = construct_md_array(values, nulls, 1, &length, &lower_bound, type->type_id,
	                                      type->typlen, type->typbyval, type->typalign);

	return (Node *) makeConst(get_array_type(type->type_id), -1, attribute->column->collation, -1,
	                          PointerGetDatum(array), false, false);
}

static Node *
build_copy(ParseState *parser, const ValueCombinations *combinations, int combination)
{
	return expression_build(combinations->model, parser, constant_value,
	                        &(ChosenCombination){combinations, combination});
}

static bool
is_sql_function(Oid function, void *unused)
{
	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool is_sql = row && ((Form_pg_proc) GETSTRUCT(row))->prolang == SQLlanguageId;

	if (row)
		ReleaseSysCache(row);
	return is_sql;
}

static bool
has_subplan(Node *node, void *unused)
{
	return node && (IsA(node, SubLink) || check_functions_in_node(node, is_sql_function, NULL) ||
	                expression_tree_walker(node, has_subplan, NULL));
}

/* The first combination whose copy folds to the same rule as this one's. */
static int
first_alike(const ValueCombinations *combinations, Node *const *folded, Node *copy, int combination)
{
	/* Copies that leave a value as it is are not computed for everyone. */
	if (combinations->model->is_immutable && !combinations->outside_axes[combination])
		for (int earlier = 0; earlier < combination; earlier++)
			if (folded[earlier] && !combinations->outside_axes[earlier] &&
			    equal(folded[earlier], copy))
				return earlier;
	return combination;
}

/*
 * Folds each copy as the planner will, to find those that are alike, and what all would take: a
 * short model can fold into a large constant. If that is too much, the query gets a loop.
 */
static void
weigh_copies(void *context)
{
	CounterfactualQuery *query = context;
	const ValueCombinations *combinations = query->combinations;
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext trees = AllocSetContextCreate(caller, "envyfree copies", ALLOCSET_DEFAULT_SIZES);
	MemoryContext scratch = AllocSetContextCreate(trees, "envyfree copy", ALLOCSET_DEFAULT_SIZES);
	double subplan_bytes = Max(BYTES_PER_SUBPLAN, (double) get_hash_memory_limit());
	double tree_budget = Min(MAX_COPIED_BYTES, max_memory_bytes() / 2 / TREE_GROWTH);
	Node *folded[MAX_COPIES] = {};
	int subplans = 0;

	for (int i = 0; i < combinations->count && !query->answers_in_array; i++)
	{
		work_check_interrupts();
		MemoryContextSwitchTo(scratch);

		Node *copy = build_copy(NULL, combinations, i);
		Node *rule = eval_const_expressions(NULL, copy);

		MemoryContextSwitchTo(trees);
		query->answer_of[i] = first_alike(combinations, folded, rule, i);
		if (query->answer_of[i] == i)
		{
			folded[i] = lsecond(copyObject(list_make2(copy, rule)));
			subplans += has_subplan(rule, NULL);
		}
		MemoryContextReset(scratch);
		query->answers_in_array = (double) MemoryContextMemAllocated(trees, false) > tree_budget ||
		                          subplans * subplan_bytes > max_memory_bytes();
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(trees);
}

static Node *
build_parameter(ParseState *parser, ParamRef *parameter)
{
	const CounterfactualQuery *query = parser->p_ref_hook_state;
	const ValueCombinations *combinations = query->combinations;

	work_check_interrupts();
	if (parameter->number < FIRST_COPY)
		return expression_build(combinations->model, parser, NULL, NULL);
	if (!query->answers_in_array)
		return build_copy(parser, combinations, parameter->number - FIRST_COPY);
	if (parameter->number < FIRST_ARRAY)
		return expression_build(combinations->model, parser, looped_value, (void *) combinations);
	return loop_values(combinations, parameter->number - FIRST_ARRAY);
}

static void
set_up_parser(ParseState *parser, void *query)
{
	parser->p_paramref_hook = build_parameter;
	parser->p_ref_hook_state = query;
}

/* A combination that leaves a NULL as it is has no bearing on the people who have a value. */
static void
append_copy(StringInfo sql, const ValueCombinations *combinations, int combination)
{
	int conditions = 0;

	appendStringInfoString(sql, ", ");
	for (int axis = 0; axis < combinations->axis_count; axis++)
		if (combinations->outside_axes[combination] >> axis & 1 &&
		    combinations->axes[axis]->extra_is_only_null)
			appendStringInfo(sql, "%s %s IS NULL", conditions++ == 0 ? "CASE WHEN" : " AND",
			                 combinations->axes[axis]->column->sql);
	appendStringInfo(sql, conditions > 0 ? " THEN $%d END" : "$%d", FIRST_COPY + combination);
}

/* Also turns each combination's first alike into the position of that one's column. */
static void
append_copies(StringInfo sql, CounterfactualQuery *query)
{
	int columns = 0;

	for (int i = 0; i < query->combinations->count; i++)
		if (query->answer_of[i] == i)
		{
			append_copy(sql, query->combinations, i);
			query->answer_of[i] = columns++;
		}
		else
			query->answer_of[i] = query->answer_of[query->answer_of[i]];
}

static void
append_loop(StringInfo sql, const ValueCombinations *combinations)
{
	appendStringInfo(sql, ", ARRAY(SELECT $%d FROM ROWS FROM (", FIRST_COPY);
	for (int axis = 0; axis < combinations->axis_count; axis++)
		appendStringInfo(sql, "%spg_catalog.unnest($%d)", axis > 0 ? ", " : "", FIRST_ARRAY + axis);
	appendStringInfoString(sql, "))");
}

CounterfactualQuery *
counterfactual_query_build(const ValueCombinations *combinations, List *columns)
{
	CounterfactualQuery *query = WORK_ALLOC(CounterfactualQuery, 1);
	StringInfoData sql;
	ListCell *cell;

	query->combinations = combinations;
	query->answer_of = WORK_ALLOC(int, MAX_COPIES);
	query->answers_in_array =
	    combinations->count > Min(MAX_COPIES, MAX_COLUMNS - list_length(columns));
	run_read_only(weigh_copies, query);

	initStringInfo(&sql);
	appendStringInfoString(&sql, "SELECT ");
	foreach (cell, columns)
		appendStringInfo(&sql, "%s, ", (char *) lfirst(cell));
	for (int axis = 0; axis < combinations->axis_count; axis++)
		appendStringInfo(&sql, "%s, ", combinations->axes[axis]->column->sql);
	appendStringInfoString(&sql, "$1");
	if (query->answers_in_array)
		append_loop(&sql, combinations);
	else
		append_copies(&sql, query);
	appendStringInfo(&sql, " FROM %s", source_undivided(combinations->source));

	query->sql = sql.data;
	/* There is one even if it is not used, since Citus crashes on an empty list. */
	query->parameters = makeParamList(1);
	query->parameters->params[0] = combinations->model->parameter;
	query->parameters->parserSetup = set_up_parser;
	query->parameters->parserSetupArg = query;
	return query;
}
