#include "postgres.h"

#include <math.h>

#include "core/boost/overlap.h"
#include "pg/hints.h"
#include "pg/json.h"
#include "train/evaluate.h"
#include "train/forest_fit.h"

#define MIN_OUTCOME_ROWS 30
#define MAX_WARNINGS 5

static char *
describe_condition(const FitTable *table, const TreeNode *split, bool went_left)
{
	const PlainColumn *plain = list_nth(table->features, split->feature);
	const char *names[MAX_BINS + 1] = {};

	if (!split->is_categorical && split->threshold > MAX_FIT_NUMBER)
		return psprintf("%s is %s", plain->column->name, went_left ? "known" : "missing");
	if (!split->is_categorical)
		return psprintf("%s %s %.6g", plain->column->name, went_left ? "<=" : ">",
		                split->threshold);
	if (split->category_count == 0)
		return psprintf("%s is %s", plain->column->name, went_left ? "missing" : "known");
	for (int i = 0; i < split->category_count; i++)
		names[i] = list_nth(plain->names, (int) split->numbers[i]);
	return psprintf("%s is %s%s%s", plain->column->name, went_left ? "" : "not ",
	                split->category_count > 1 ? "among " : "", quoted_names(names));
}

void
check_overlap(ForestFit *fit, int outcome, const double *targets)
{
	const char *name = quoted_name(list_nth(fit->names, outcome));
	const char *kind = NULL;

	if (list_length(fit->warnings) >= MAX_WARNINGS)
		return;
	if (fit->task_rows[outcome] < MIN_OUTCOME_ROWS)
	{
		fit->warnings = lappend(
		    fit->warnings, psprintf("outcome %s has only %d rows", name, fit->task_rows[outcome]));
		return;
	}

	Blindspot spot = find_blindspot(&fit->rows, targets);

	for (int i = 0; i < spot.depth; i++)
	{
		char *condition = describe_condition(fit->table, &spot.splits[i], spot.went_left[i]);

		kind = kind ? psprintf("%s and %s", condition, kind) : condition;
	}
	if (kind)
		fit->warnings =
		    lappend(fit->warnings, psprintf("outcome %s was shown in %d of %d rows where %s", name,
		                                    spot.shown, spot.people, kind));
}

static void
add_loss(JsonBuilder *json, const HeldLoss *held)
{
	json_add_number(json, "error", held->loss / held->weight);
	json_add_number(json, "error_of_means", held->plain_loss / held->weight);
}

static void
notice_warnings(const ForestFit *fit)
{
	StringInfoData causes;
	ListCell *cell;

	initStringInfo(&causes);
	foreach (cell, fit->warnings)
		appendStringInfo(&causes, "%s%s", causes.len > 0 ? "; " : "", (char *) lfirst(cell));
	if (fit->outcome)
		ereport(NOTICE,
		        errmsg("an envy audit on this model of \"%s\" shows nothing: %s",
		               fit->target->column->name, causes.data),
		        errhint("It needs features that say what people like, and a log in which every "
		                "kind of person was shown every outcome."));
	else
		ereport(NOTICE, errmsg("the model is of little use: %s", causes.data));
}

Jsonb *
describe_forest_fit(ForestFit *fit)
{
	const FitTable *table = fit->table;
	HeldLoss all = {};
	JsonBuilder json = {};

	for (int task = 0; task < fit->tasks; task++)
		held_loss_add(&all, &fit->losses[task]);
	if (!held_loss_beats_plain(&all) && (fit->held > 0 || fit->outcome))
		fit->warnings = lcons(psprintf("on %d held-out rows it does no better than %s", fit->held,
		                               fit->outcome ? "each outcome's mean" : "the mean"),
		                      fit->warnings);
	json_open_object(&json, NULL);
	json_add_text(&json, "target", fit->target->column->name);
	describe_rows(&json, table->counts.usable, table->counts.skipped, table->people.count);
	json_open_object(&json, "holdout");
	json_add_integer(&json, "rows", fit->held);
	json_add_text(&json, "measure", fit->loss == BOOST_SQUARED ? "mean squared error" : "log loss");
	add_loss(&json, &all);
	json_close_object(&json);
	if (fit->tasks > 1 || fit->outcome)
	{
		json_open_array(&json, "by_outcome");
		for (int task = 0; task < fit->tasks; task++)
		{
			json_open_object(&json, NULL);
			json_add_text(&json, "outcome",
			              fit->names ? list_nth(fit->names, task) : psprintf("%d", task + 1));
			json_add_integer(&json, "rows", fit->task_rows[task]);
			add_loss(&json, &fit->losses[task]);
			json_close_object(&json);
		}
		json_close_array(&json);
	}
	json_open_array(&json, "warnings");
	for (int i = 0; i < list_length(fit->warnings); i++)
		json_add_text(&json, NULL, list_nth(fit->warnings, i));
	json_close_array(&json);
	json_close_object(&json);
	if (fit->warnings)
		notice_warnings(fit);
	return json_finish(&json);
}
