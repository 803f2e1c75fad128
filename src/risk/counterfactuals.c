#include "postgres.h"

#include "utils/array.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "pg/rescan.h"
#include "pg/scan.h"
#include "reading/prediction.h"
#include "risk/counterfactual_query.h"
#include "risk/counterfactuals.h"

#define ANSWERS_BETWEEN_PROGRESS 20000

typedef struct CounterfactualRun
{
	const ValueCombinations *combinations;
	const CounterfactualScan *scan;
	const CounterfactualQuery *query;
	TypeCacheEntry *answer_type;
	Counterfactuals person;
	int64 rows;
	int64 skipped;
	int64 next_progress;
} CounterfactualRun;

Expression *
counterfactuals_model(const Source *source, const char *text, List *sensitive)
{
	Expression *model = expression_parse(source, text, sensitive);
	ListCell *cell;

	foreach (cell, sensitive)
		if (expression_reads(model, lfirst(cell)))
			return model;
	ereport(
	    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	    errmsg("model uses none of the sensitive columns, so the audit would test nothing"),
	    errdetail("A stored prediction, or a lookup by id, cannot react to a changed attribute."),
	    errhint("Pass the expression that computes the decision, or compare stored predictions "
	            "with discrimination_stats()."));
}

static int
own_combination(const ValueCombinations *combinations, const Datum *values, const bool *nulls)
{
	int combination = 0;

	for (int axis = 0; axis < combinations->axis_count; axis++)
	{
		const SensitiveAttribute *attribute = combinations->axes[axis];
		int slot = nulls[axis] ? -1 : value_set_find(attribute->values, values[axis]);

		if (unlikely(slot < 0))
		{
			if (!attribute->has_outsiders || !(nulls[axis] || attribute->is_listed))
				reject_changed_source();
			slot = attribute->values->count;
		}
		combination += slot * attribute->stride;
	}
	return combination;
}

static pg_attribute_always_inline bool
differs_from_own(const Counterfactuals *person, Oid type, Datum answer, bool is_null)
{
	if (unlikely(is_null | person->nulls[person->own]))
		return is_null != person->nulls[person->own];
	return predictions_differ(type, person->answers[person->own], "model", answer, "model");
}

static pg_attribute_always_inline void
list_changes(const ValueCombinations *combinations, Counterfactuals *person, Oid type)
{
	/* Leaving a value as it is counts as a combination only for those who are outside there. */
	uint32 inside = ~combinations->outside_axes[person->own];
	int *restrict changes = person->changes;
	int count = 0;

	for (int combination = 0; combination < combinations->count; combination++)
	{
		if (combinations->outside_axes[combination] & inside)
			continue;
		changes[count] = combination;
		count += differs_from_own(person, type, person->answers[combination],
		                          person->nulls[combination]);
	}
	person->change_count = count;
}

/* A constant type gives the commonest models a loop without a switch in it. */
static void
find_changes(const ValueCombinations *combinations, Counterfactuals *person)
{
	if (combinations->model->type == BOOLOID)
		list_changes(combinations, person, BOOLOID);
	else if (combinations->model->type == INT4OID)
		list_changes(combinations, person, INT4OID);
	else
		list_changes(combinations, person, combinations->model->type);
}

static void
read_answers(CounterfactualRun *run, const Datum *values, const bool *nulls)
{
	const TypeCacheEntry *type = run->answer_type;
	const int *answer_of = run->query->answer_of;
	Counterfactuals *person = &run->person;
	int count = run->combinations->count;

	if (run->query->answers_in_array)
	{
		deconstruct_array(DatumGetArrayTypeP(values[0]), type->type_id, type->typlen,
		                  type->typbyval, type->typalign, &person->answers, &person->nulls, &count);
		return;
	}
	for (int combination = 0; combination < count; combination++)
	{
		person->answers[combination] = values[answer_of[combination]];
		person->nulls[combination] = nulls[answer_of[combination]];
	}
}

static void
try_row(TupleTableSlot *row, void *context)
{
	CounterfactualRun *run = context;
	const ValueCombinations *combinations = run->combinations;
	Counterfactuals *person = &run->person;
	Datum *values = row->tts_values + list_length(run->scan->columns);
	bool *nulls = row->tts_isnull + list_length(run->scan->columns);
	int as_it_is = combinations->axis_count;

	person->row = row;
	person->own = own_combination(combinations, values, nulls);
	read_answers(run, values + as_it_is + 1, nulls + as_it_is + 1);
	if (differs_from_own(person, combinations->model->type, values[as_it_is], nulls[as_it_is]))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("model gave two different answers for the same row"),
		    equal(combinations->model->as_stored, combinations->model->recomputed)
		        ? 0
		        : errdetail("It reads a generated column, which may not match its formula there."),
		    errhint("Make its draws repeatable, as ef_predict(model, features, key) does."));
	find_changes(combinations, person);
	person->is_skipped = person->nulls[person->own] && person->change_count == 0;
	run->skipped += person->is_skipped;
	run->scan->handle(person, run->scan->context);

	if (++run->rows > run->next_progress)
	{
		run->next_progress = run->rows + ANSWERS_BETWEEN_PROGRESS / combinations->count;
		work_progress("trying values", (double) run->rows, (double) combinations->rows);
	}
}

int64
counterfactuals_run(ValueCombinations *combinations, const CounterfactualScan *scan)
{
	CounterfactualRun run = {.combinations = combinations,
	                         .scan = scan,
	                         .query = counterfactual_query_build(combinations, scan->columns),
	                         .answer_type = lookup_type_cache(combinations->model->type, 0),
	                         .person = {.answers = WORK_ALLOC(Datum, combinations->count),
	                                    .nulls = WORK_ALLOC(bool, combinations->count),
	                                    .changes = WORK_ALLOC(int, combinations->count)}};
	int settings_level = NewGUCNestLevel();

	/* Compiling hundreds of copies of the model would take seconds, and cannot be cancelled. */
	set_config_option("jit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	source_scan(combinations->source,
	            &(SourceScan){.query = run.query->sql,
	                          .parameters = run.query->parameters,
	                          .handle_row = try_row,
	                          .context = &run,
	                          .first_column_is_id = scan->first_column_is_id});
	AtEOXact_GUC(true, settings_level);
	combinations->rows = run.rows;
	return run.skipped;
}

void
counterfactuals_check_answered(const ValueCombinations *combinations, int64 skipped)
{
	if (skipped == combinations->rows)
		ereport(
		    ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		    errmsg("model gives NULL for every row, so the audit would test nothing"),
		    errhint("Look for a column that is NULL throughout, or a lookup that finds no row."));
}
