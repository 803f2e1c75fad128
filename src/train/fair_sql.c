/* fit_fair_classifier: trees that predict each person's group and label, and rules on top of them.
 */
#include "postgres.h"

#include "core/base/limits.h"
#include "core/boost/boost.h"
#include "model/forest.h"
#include "pg/arguments.h"
#include "pg/hints.h"
#include "pg/job.h"
#include "train/fair_model.h"

enum
{
	ARG_LABEL = 2,
	ARG_GROUPS
};

#define DEFAULT_MAX_DIFFERENCE 0.05
#define DEFAULT_HOLDOUT 0.3

/* About 30 of them are held out. */
#define DEFAULT_MIN_SIZE 100

#define PATIENCE 8

static const char *const keys[] = {"measure",
                                   "max_difference",
                                   "min_ratio",
                                   "positive",
                                   "favorable",
                                   "false_positive_cost",
                                   "false_negative_cost",
                                   "deterministic",
                                   "min_size",
                                   "confidence",
                                   "holdout",
                                   TABLE_KEYS,
                                   NULL};

static Measure
read_measure(const Options *options)
{
	Measure measure =
	    measure_named(options_text(options, "measure", measure_names[0]), "options.measure");

	if (measure > MEASURE_EQUALIZED_ODDS)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("a classifier cannot be fitted for %s", measure_names[measure]),
		        errhint("Choose demographic_parity, equal_opportunity, predictive_equality or "
		                "equalized_odds."));
	return measure;
}

static FairTask
read_task(const Options *options, Measure measure)
{
	FairTask task = {.error_costs = {options_number(options, "false_positive_cost", 1, 1e-9, 1e15),
	                                 options_number(options, "false_negative_cost", 1, 1e-9, 1e15)},
	                 .max_difference = options_number(options, "max_difference", 1, 0, 1),
	                 .min_ratio = options_number(options, "min_ratio", 0, 0, 1),
	                 .favors_negative = !options_boolean(options, "favorable", true) &&
	                                    measure == MEASURE_DEMOGRAPHIC_PARITY,
	                 .confidence = check_confidence(
	                     options_number(options, "confidence", DEFAULT_CONFIDENCE, 0, 1)),
	                 .is_deterministic = options_boolean(options, "deterministic", false)};

	if (!options_find(options, "max_difference") && !options_find(options, "min_ratio"))
		task.max_difference = DEFAULT_MAX_DIFFERENCE;
	return task;
}

/* Sets the outcomes' names, and returns which rows have the positive one. */
static bool *
read_labels(FairFit *fit, const TableField *label, const char *positive)
{
	const People *people = &fit->table->people;
	List *classes = table_encode(fit->table, label, MAX_OUTCOMES, NIL);
	const char **names = WORK_ALLOC(const char *, list_length(classes) + 1);
	ClassName wanted = class_name_of(positive ? positive : "true");
	bool *is_positive = WORK_ALLOC(bool, people->count);
	int code = -1;

	for (int i = 0; i < list_length(classes); i++)
	{
		ClassName name = class_name_of(names[i] = list_nth(classes, i));

		code = same_class(&name, &wanted) && (positive || list_length(classes) == 2) ? i : code;
	}
	if (code < 0 || list_length(classes) < 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        list_length(classes) < 2
		            ? errmsg("label has only one class, so there is nothing to learn")
		        : positive ? errmsg("label has no class %s", quoted_name(positive))
		                   : errmsg("label does not say which class is positive"),
		        errdetail("Column \"%s\" has %s.", label->column->name, quoted_names(names)),
		        errhint("Name one of them in options.positive."));
	for (int i = 0; i < people->count; i++)
		is_positive[i] = people->rows[i][label->first] == code;
	fit->outcomes = list_make2(list_length(classes) == 2 ? (char *) names[!code]
	                                                     : psprintf("not %s", names[code]),
	                           (char *) names[code]);
	return is_positive;
}

/* Returns the held-out people's chances. */
static double *
grow_trees(FairFit *fit)
{
	const FitTable *table = fit->table;
	int cells = fit->groups.cells;
	BinnedRows rows = bin_people(&table->people, table->categories);
	double *targets = WORK_ALLOC(double, rows.count);
	double *weights = WORK_ALLOC(double, rows.count);
	double *chances = work_alloc(fit->task.people, cells * sizeof(double));
	BoostTask task = {&rows, boost_defaults,  BOOST_SOFTMAX, cells, targets, weights,
	                  0,     fit->task.people};

	for (int i = 0; i < rows.count; i++)
	{
		targets[i] = fit->groups.cell_of[i];
		weights[i] = fit->task.weights[i].weight;
	}
	task.settings.max_rounds = Min(task.settings.max_rounds, MAX_TREES / cells);
	task.settings.patience = PATIENCE;
	fit->trees = (Forest){rows.features, cells, LINK_SOFTMAX, .base = WORK_ALLOC(double, cells)};
	boost(&task, &fit->trees, 0, chances);
	forest_fill_empty(&fit->trees);
	for (int i = 0; i < fit->task.people; i++)
		forest_apply_link(&fit->trees, chances + (size_t) i * cells);
	return chances;
}

PG_FUNCTION_INFO_V1(fit_fair_classifier);
Datum
fit_fair_classifier(PG_FUNCTION_ARGS)
{
	Job job = job_begin();
	Options options = table_options(fcinfo, keys);
	FitTable *table = table_begin(fcinfo, &options);
	FairFit fit = {table, PG_GETARG_JSONB_P(argument_position(fcinfo, "options")),
	               read_measure(&options)};
	const TableField *label =
	    table_add_field(table, argument_column(fcinfo, ARG_LABEL, "label", table->source));
	List *attributes =
	    source_columns(table->source, argument_names(fcinfo, ARG_GROUPS, "groups", true), "groups");
	double holdout = options_number(&options, "holdout", DEFAULT_HOLDOUT, 0.05, 0.9);
	double min_size = options_number(&options, "min_size", DEFAULT_MIN_SIZE, 0, PG_INT32_MAX);
	const char *positive = options_class(&options, "positive");
	ListCell *cell;

	fit.task = read_task(&options, fit.measure);
	if (!label->plain)
		reject_column_type(label->column, "a boolean, a number or text");
	foreach (cell, attributes)
		lfirst(cell) = table_add_attribute(table, lfirst(cell));
	table->samples_persons = true;
	table_read(table);
	fit.groups = fair_groups_find(table, attributes, read_labels(&fit, label, positive),
	                              fit.measure, min_size);
	model_check_shape(MODEL_MIXTURE, 1, 2, table->people.features + fit.groups.cells);
	fit.task.people = table_hold_out(table, Max(1, (int) (holdout * table->people.count)));
	fit.task.cells = fit.groups.cells;
	fit.task.cell_of = fit.groups.cell_of;
	fit.task.families = fit.groups.families;
	fit.task.family_count = fit.groups.family_count;
	fit.task.weights = table_weights(table);
	fit.task.chances = grow_trees(&fit);
	fit.remedy = find_remedy(&fit.task);
	return job_end_with(&job, fair_model(&fit));
}
