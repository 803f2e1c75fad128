/* fit_ef_forest: finds out what the target asks for, and boosts a task at a time. */
#include "postgres.h"

#include <math.h>

#include "core/base/limits.h"
#include "model/forest.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "train/forest_fit.h"
#include "train/sample.h"

enum
{
	ARG_TARGET = 2,
	ARG_OUTCOME
};

#define HELD_SHARE 0.15
#define MAX_HELD 20000
#define MIN_ROWS_TO_HOLD 20
#define MAX_LEAVES 1024

/* Without held-out rows, nothing says when to stop. */
#define ROUNDS_UNCHECKED 100

/* A generous guess at a stored leaf with its split. */
#define NUMBERS_PER_LEAF 8

static const char *const keys[] = {"task",    "outcomes",      "rounds",
                                   "leaves",  "min_leaf_rows", "learning_rate",
                                   "holdout", TABLE_KEYS,      NULL};
static const char *const tasks[] = {"auto", "regression", "classification", NULL};

enum
{
	TASK_AUTO,
	TASK_REGRESSION,
	TASK_CLASSIFICATION
};

static bool
is_zero_or_one(const People *people, int position)
{
	for (int i = 0; i < people->count; i++)
		if (people->rows[i][position] != 0 && people->rows[i][position] != 1)
			return false;
	return true;
}

[[noreturn]] static void
reject_target(const ForestFit *fit, const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("target column \"%s\" %s", fit->target->column->name, problem));
}

/* Sets the loss, the names and the forest's shape. */
static void
settle_target(ForestFit *fit, int task, List *listed)
{
	const PlainColumn *plain = fit->target->plain;
	bool has_classes =
	    plain && (task == TASK_CLASSIFICATION || plain->has_words ||
	              (task == TASK_AUTO && is_zero_or_one(&fit->table->people, fit->target->first)));
	List *classes = has_classes ? table_encode(fit->table, fit->target, MAX_OUTCOMES,
	                                           fit->outcome ? NIL : listed)
	                            : NIL;

	if (plain ? task == TASK_REGRESSION && plain->has_words : task == TASK_CLASSIFICATION)
		reject_target(fit, plain ? "has words, so it is no regression"
		                         : "is an array, so it has no classes");
	if (has_classes && list_length(classes) < 2)
		reject_target(fit, "has only one class, so there is nothing to learn");
	if (fit->outcome && list_length(classes) > 2)
		reject_target(fit, "must have numbers or two classes, to give each outcome one figure");
	/* Otherwise the alphabet would choose which of the two is good. */
	if (fit->outcome && has_classes && class_name_of(linitial(classes)).truth != false)
		reject_target(fit, "must have numbers, or say yes or no, to give each outcome one figure");
	fit->loss = !has_classes                ? BOOST_SQUARED
	            : list_length(classes) == 2 ? BOOST_LOGISTIC
	                                        : BOOST_SOFTMAX;
	fit->names = fit->outcome  ? table_encode(fit->table, fit->outcome, MAX_OUTCOMES, listed)
	             : has_classes ? classes
	                           : listed;
	fit->tasks = fit->outcome ? list_length(fit->names) : fit->target->width;

	int outputs = fit->loss == BOOST_SOFTMAX ? list_length(classes) : fit->tasks;
	Link links[] = {[BOOST_SQUARED] = LINK_IDENTITY,
	                [BOOST_LOGISTIC] = LINK_LOGISTIC,
	                [BOOST_SOFTMAX] = LINK_SOFTMAX};

	fit->forest = (Forest){fit->table->people.features, outputs, links[fit->loss],
	                       has_classes && !fit->outcome, .base = WORK_ALLOC(double, outputs)};
	model_check_names(&(ModelDetails){fit->names}, forest_outcomes(&fit->forest), 0);
}

static void
hold_out(ForestFit *fit, double share)
{
	const People *people = &fit->table->people;
	int wanted = !isnan(share) ? (int) (share * people->count)
	             : people->count < MIN_ROWS_TO_HOLD
	                 ? 0
	                 : Min((int) (HELD_SHARE * people->count), MAX_HELD * fit->tasks);

	fit->held = table_hold_out(fit->table, wanted);
}

static double
target_of(const ForestFit *fit, const double *row, int task)
{
	if (!fit->outcome)
		return row[fit->target->first + task];
	return row[fit->outcome->first] == task ? row[fit->target->first] : NAN;
}

static void
run_tasks(ForestFit *fit)
{
	const People *people = &fit->table->people;
	double *targets = WORK_ALLOC(double, people->count);
	double *weights = fit->table->weight ? WORK_ALLOC(double, people->count) : NULL;
	BoostTask task = {&fit->rows, fit->settings, fit->loss, fit->forest.outputs / fit->tasks,
	                  targets,    weights,       0,         fit->held};

	fit->losses = WORK_ALLOC(HeldLoss, fit->tasks);
	fit->task_rows = WORK_ALLOC(int, fit->tasks);
	for (int i = 0; weights && i < people->count; i++)
		weights[i] = people->rows[i][fit->table->weight_at];
	for (int number = 0; number < fit->tasks; number++)
	{
		for (int i = 0; i < people->count; i++)
		{
			targets[i] = target_of(fit, people->rows[i], number);
			fit->task_rows[number] += !isnan(targets[i]);
		}
		fit->losses[number] = boost(&task, &fit->forest, number, NULL);
		if (fit->outcome)
			check_overlap(fit, number, targets);
	}
	forest_fill_empty(&fit->forest);
}

PG_FUNCTION_INFO_V1(fit_ef_forest);
Datum
fit_ef_forest(PG_FUNCTION_ARGS)
{
	Job job = job_begin();
	Options options = table_options(fcinfo, keys);
	FitTable *table = table_begin(fcinfo, &options);
	ForestFit fit = {
	    table, table_add_field(table, argument_column(fcinfo, ARG_TARGET, "target", table->source)),
	    .settings = boost_defaults};
	int task = options_choice(&options, "task", tasks);
	int rounds = (int) options_integer(&options, "rounds", 0, 1, MAX_TREES);
	double share = options_number(&options, "holdout", NAN, 0, 0.9);
	List *listed = options_names(&options, "outcomes");

	if (!PG_ARGISNULL(ARG_OUTCOME))
		fit.outcome =
		    table_add_field(table, argument_column(fcinfo, ARG_OUTCOME, "outcome", table->source));
	fit.settings.max_leaves =
	    (int) options_integer(&options, "leaves", fit.settings.max_leaves, 2, MAX_LEAVES);
	fit.settings.min_leaf_rows = (int) options_integer(
	    &options, "min_leaf_rows", fit.settings.min_leaf_rows, 1, SAMPLE_MAX_ROWS);
	fit.settings.learning_rate =
	    options_number(&options, "learning_rate", fit.settings.learning_rate, 1e-4, 1);
	fit.target->allows_gaps = true;
	if (fit.outcome && !(fit.outcome->plain && fit.target->plain))
		reject_column_type((fit.target->plain ? fit.outcome : fit.target)->column,
		                   "one value in each row of a log");
	table_read(table);
	settle_target(&fit, task, listed);
	hold_out(&fit, share);

	int most = Min(MAX_TREES, MODEL_MAX_NUMBERS / NUMBERS_PER_LEAF / fit.settings.max_leaves) /
	           fit.forest.outputs;

	fit.settings.max_rounds = Min(most, rounds > 0     ? rounds
	                                    : fit.held > 0 ? fit.settings.max_rounds
	                                                   : ROUNDS_UNCHECKED);
	fit.rows = bin_people(&table->people, table->categories);
	run_tasks(&fit);

	ModelDetails details = table_details(table);

	details.outcomes = fit.names;
	details.training = describe_forest_fit(&fit);
	return job_end_with(&job, model_finish(forest_to_model(&fit.forest, &details)));
}
