/* discrimination_cases: the people whose decision changes, each with the smallest such change. */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "pg/arguments.h"
#include "pg/ids.h"
#include "pg/job.h"
#include "pg/json.h"
#include "pg/rescan.h"
#include "pg/result.h"
#include "pg/settings.h"
#include "reading/prediction.h"
#include "risk/audited_model.h"
#include "risk/counterfactuals.h"

/* The columns of a case as it is sorted, by the first two. */
enum
{
	CASE_RANK,
	CASE_ID,
	CASE_COMBINATION,
	CASE_AXES,
	CASE_PREDICTION,
	CASE_PERTURBED,
	CASE_COLUMNS
};

typedef struct Cases
{
	const ValueCombinations *combinations;
	Ids *ids;
	TupleTableSlot *slot;
	Tuplesortstate *sort;
} Cases;

static void
begin_sort(Cases *cases, int64 top)
{
	bool integers = cases->ids->are_integers;
	Oid types[CASE_COLUMNS] = {INT8OID, integers ? INT8OID : TEXTOID, INT4OID, INT4OID, TEXTOID,
	                           TEXTOID};
	TupleDesc columns = CreateTemplateTupleDesc(CASE_COLUMNS);

	for (int i = 0; i < CASE_COLUMNS; i++)
		TupleDescInitEntry(columns, i + 1, NULL, types[i], -1, 0);
	cases->slot = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);
	cases->sort = tuplesort_begin_heap(
	    columns, 2, (AttrNumber[]){CASE_RANK + 1, CASE_ID + 1},
	    (Oid[]){Int8LessOperator, integers ? Int8LessOperator : TextLessOperator},
	    (Oid[]){InvalidOid, C_COLLATION_OID}, (bool[]){false, false}, spill_memory_kb(), NULL,
	    top > 0 ? TUPLESORT_ALLOWBOUNDED : TUPLESORT_NONE);
	if (top > 0)
		tuplesort_set_bound(cases->sort, top);
}

static int
smallest_change(const ValueCombinations *combinations, const Counterfactuals *person)
{
	int fewest = MAX_AXES + 1;
	int smallest = 0;

	for (int i = 0; i < person->change_count && fewest > 1; i++)
	{
		int axes = pg_popcount32(changed_axes(combinations, person, person->changes[i]));

		if (axes < fewest)
		{
			fewest = axes;
			smallest = person->changes[i];
		}
	}
	return smallest;
}

static void
set_answer(const Cases *cases, int column, const Counterfactuals *person, int combination)
{
	cases->slot->tts_isnull[column] = person->nulls[combination];
	if (!person->nulls[combination])
		cases->slot->tts_values[column] = PointerGetDatum(
		    prediction_to_text(cases->combinations->model->type, person->answers[combination]));
}

static void
add_case(const Counterfactuals *person, void *context)
{
	const Cases *cases = context;
	TupleTableSlot *slot = cases->slot;

	ids_add(cases->ids, person->row->tts_values[0], person->row->tts_isnull[0]);
	if (person->change_count == 0)
		return;

	int combination = smallest_change(cases->combinations, person);

	ExecClearTuple(slot);
	memset(slot->tts_isnull, false, CASE_COLUMNS * sizeof(bool));
	slot->tts_values[CASE_RANK] = Int64GetDatum(-person->change_count);
	slot->tts_values[CASE_ID] = person->row->tts_values[0];
	slot->tts_values[CASE_COMBINATION] = Int32GetDatum(combination);
	slot->tts_values[CASE_AXES] =
	    UInt32GetDatum(changed_axes(cases->combinations, person, combination));
	set_answer(cases, CASE_PREDICTION, person, person->own);
	set_answer(cases, CASE_PERTURBED, person, combination);
	tuplesort_puttupleslot(cases->sort, ExecStoreVirtualTuple(slot));
}

static Jsonb *
describe_change(const ValueCombinations *combinations, int combination, uint32 axes)
{
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	for (int axis = 0; axis < combinations->axis_count; axis++)
		if (axes >> axis & 1)
			json_add_text(&json, combinations->axes[axis]->column->name,
			              combinations->axes[axis]
			                  ->values[combinations_slots(combinations, combination)[axis]]
			                  ->text);
	json_close_object(&json);
	return json_finish(&json);
}

static void
add_result_row(ResultBuilder *result, const Cases *cases)
{
	const Datum *values = cases->slot->tts_values;

	slot_getallattrs(cases->slot);
	result_add_pointer(result, ids_to_text(cases->ids, values[CASE_ID]));
	result_add_pointer(result,
	                   describe_change(cases->combinations, DatumGetInt32(values[CASE_COMBINATION]),
	                                   DatumGetUInt32(values[CASE_AXES])));
	for (int column = CASE_PREDICTION; column <= CASE_PERTURBED; column++)
		result_add_pointer(
		    result, cases->slot->tts_isnull[column] ? NULL : DatumGetPointer(values[column]));
	result_end_row(result);
}

static void
return_cases(ResultBuilder *result, const Cases *cases, int64 top)
{
	MemoryContext row_memory =
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree case", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_memory);

	tuplesort_performsort(cases->sort);
	for (int64 count = 0; top == 0 || count < top; count++)
	{
		if (!tuplesort_gettupleslot(cases->sort, true, false, cases->slot, NULL))
			break;
		add_result_row(result, cases);
		MemoryContextReset(row_memory);
	}
	MemoryContextSwitchTo(caller);
	tuplesort_end(cases->sort);
}

static Datum
find_cases(FunctionCallInfo fcinfo, bool is_forest)
{
	ResultBuilder result;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();
	Source *source = source_open(argument_text(fcinfo, 0, "source"));
	Reading *reading = reading_begin(fcinfo, 6);
	List *sensitive =
	    source_columns(source, argument_names(fcinfo, 2, "sensitive", true), "sensitive");
	const Expression *model =
	    audited_expression(source, argument_audited_model(fcinfo, is_forest), sensitive, reading);
	JsonbContainer *domains = PG_ARGISNULL(3) ? NULL : &PG_GETARG_JSONB_P(3)->root;

	counterfactuals_check_model(model, sensitive);

	int64 top = argument_optional_count(fcinfo, 4, "top");
	SourceColumn *id = argument_column(fcinfo, 5, "id", source);

	source_keep(source, lappend(list_concat_copy(sensitive, model->columns), id),
	            RESCANS_INDEPENDENT);

	ValueCombinations *combinations =
	    combinations_observe(source, model, sensitive, domains, reading);
	Cases cases = {.combinations = combinations, .ids = ids_begin(id)};

	combinations_lay_out(combinations, false);
	begin_sort(&cases, top);

	int64 skipped = counterfactuals_run(
	    combinations, &(CounterfactualScan){.columns = list_make1((char *) cases.ids->sql),
	                                        .first_column_is_id = true,
	                                        .handle = add_case,
	                                        .context = &cases});

	ids_finish(cases.ids);
	counterfactuals_check_answered(combinations, skipped);
	reading_notify(reading);
	notice_skipped(skipped);
	return_cases(&result, &cases, top);
	source_close(source);
	job_end(&job);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(discrimination_cases);
Datum
discrimination_cases(PG_FUNCTION_ARGS)
{
	return find_cases(fcinfo, false);
}

PG_FUNCTION_INFO_V1(discrimination_cases_forest);
Datum
discrimination_cases_forest(PG_FUNCTION_ARGS)
{
	return find_cases(fcinfo, true);
}
