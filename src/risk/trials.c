#include "postgres.h"

#include "utils/array.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "base/work.h"
#include "pg/rescan.h"
#include "pg/scan.h"
#include "risk/prediction.h"
#include "risk/trial_query.h"
#include "risk/trials.h"

#define ANSWERS_BETWEEN_PROGRESS 20000

typedef struct Trials
{
	const Grid *grid;
	const TrialScan *scan;
	const TrialQuery *query;
	TypeCacheEntry *answer_type;
	Trial trial;
	int64 rows;
	int64 skipped;
	int64 next_progress;
} Trials;

Expression *
trials_model(const Source *source, const char *text, List *sensitive)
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
own_combination(const Grid *grid, const Datum *values, const bool *nulls)
{
	int combination = 0;

	for (int axis = 0; axis < grid->axis_count; axis++)
	{
		const Attribute *attribute = grid->axes[axis];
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
differs_from_own(const Trial *trial, Oid type, Datum answer, bool is_null)
{
	if (unlikely(is_null | trial->nulls[trial->own]))
		return is_null != trial->nulls[trial->own];
	return predictions_differ(type, trial->answers[trial->own], "model", answer, "model");
}

static pg_attribute_always_inline void
list_changes(const Grid *grid, Trial *trial, Oid type)
{
	/* Leaving a value as it is counts as a combination only for those who are outside there. */
	uint32 inside = ~grid->outside_axes[trial->own];
	int *restrict changes = trial->changes;
	int count = 0;

	for (int combination = 0; combination < grid->combinations; combination++)
	{
		if (grid->outside_axes[combination] & inside)
			continue;
		changes[count] = combination;
		count +=
		    differs_from_own(trial, type, trial->answers[combination], trial->nulls[combination]);
	}
	trial->change_count = count;
}

/* A constant type gives the commonest models a loop without a switch in it. */
static void
find_changes(const Grid *grid, Trial *trial)
{
	if (grid->model->type == BOOLOID)
		list_changes(grid, trial, BOOLOID);
	else if (grid->model->type == INT4OID)
		list_changes(grid, trial, INT4OID);
	else
		list_changes(grid, trial, grid->model->type);
}

static void
read_answers(Trials *trials, const Datum *values, const bool *nulls)
{
	const TypeCacheEntry *type = trials->answer_type;
	const int *answer_of = trials->query->answer_of;
	Trial *trial = &trials->trial;
	int count = trials->grid->combinations;

	if (trials->query->answers_in_array)
	{
		deconstruct_array(DatumGetArrayTypeP(values[0]), type->type_id, type->typlen,
		                  type->typbyval, type->typalign, &trial->answers, &trial->nulls, &count);
		return;
	}
	for (int combination = 0; combination < count; combination++)
	{
		trial->answers[combination] = values[answer_of[combination]];
		trial->nulls[combination] = nulls[answer_of[combination]];
	}
}

static void
try_row(TupleTableSlot *row, void *context)
{
	Trials *trials = context;
	const Grid *grid = trials->grid;
	Trial *trial = &trials->trial;
	Datum *values = row->tts_values + list_length(trials->scan->columns);
	bool *nulls = row->tts_isnull + list_length(trials->scan->columns);
	int as_it_is = grid->axis_count;

	trial->row = row;
	trial->own = own_combination(grid, values, nulls);
	read_answers(trials, values + as_it_is + 1, nulls + as_it_is + 1);
	if (differs_from_own(trial, grid->model->type, values[as_it_is], nulls[as_it_is]))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("model gave two different answers for the same row"),
		    equal(grid->model->as_stored, grid->model->recomputed)
		        ? 0
		        : errdetail("It reads a generated column, which may not match its formula there."),
		    errhint("Make its draws repeatable, as ef_predict(model, features, key) does."));
	find_changes(grid, trial);
	trial->is_skipped = trial->nulls[trial->own] && trial->change_count == 0;
	trials->skipped += trial->is_skipped;
	trials->scan->handle(trial, trials->scan->context);

	if (++trials->rows > trials->next_progress)
	{
		trials->next_progress = trials->rows + ANSWERS_BETWEEN_PROGRESS / grid->combinations;
		work_progress("trying values", (double) trials->rows, (double) grid->rows);
	}
}

int64
trials_run(Grid *grid, const TrialScan *scan)
{
	Trials trials = {.grid = grid,
	                 .scan = scan,
	                 .query = trial_query_build(grid, scan->columns),
	                 .answer_type = lookup_type_cache(grid->model->type, 0),
	                 .trial = {.answers = WORK_ALLOC(Datum, grid->combinations),
	                           .nulls = WORK_ALLOC(bool, grid->combinations),
	                           .changes = WORK_ALLOC(int, grid->combinations)}};
	int settings_level = NewGUCNestLevel();

	/* Compiling hundreds of copies of the model would take seconds, and cannot be cancelled. */
	set_config_option("jit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	source_scan(grid->source, &(SourceScan){.query = trials.query->sql,
	                                        .parameters = trials.query->parameters,
	                                        .handle_row = try_row,
	                                        .context = &trials,
	                                        .first_column_is_id = scan->first_column_is_id});
	AtEOXact_GUC(true, settings_level);
	grid->rows = trials.rows;
	return trials.skipped;
}

void
trials_check_answered(const Grid *grid, int64 skipped)
{
	if (skipped == grid->rows)
		ereport(
		    ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		    errmsg("model gives NULL for every row, so the audit would test nothing"),
		    errhint("Look for a column that is NULL throughout, or a lookup that finds no row."));
}
