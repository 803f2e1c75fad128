#include "postgres.h"

#include <math.h>

#include "core/stats/intervals.h"
#include "pg/arguments.h"
#include "pg/settings.h"
#include "train/options.h"
#include "train/sample.h"

#define MAX_COMPONENTS 100
#define MAX_LAMBDA 1e6
#define MAX_HOLDOUT 0.9

/* Several starts, their pool, and the averages that descent keeps for it. */
#define BYTES_PER_COEFFICIENT 64

static const char *const methods[] = {"direct", "convex", NULL};

[[noreturn]] static void
reject_with_limit(const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("options.max_envy_rate %s", problem), errhint("%s", hint));
}

static void
check_limit(const Options *given, const FitOptions *options)
{
	if (options_find(given, "lambda"))
		reject_with_limit("cannot be combined with options.lambda",
		                  "The limit finds its own lambda: leave one of them out.");
	if (!options_find(given, "tolerance"))
		reject_with_limit("needs options.tolerance",
		                  "Say how much envy to overlook, in the units of utility. At 0 the "
		                  "slightest envy counts.");
	if (options->max_envy_rate == 0)
		reject_with_limit("must be above 0, but is 0",
		                  "No sample can show that new people will have no envy at all.");
	if (options->holdout == 0)
		reject_with_limit("needs held-out rows, but options.holdout is 0",
		                  "Leave holdout out, or raise it.");
}

static void
check_method(const Options *given, const FitOptions *options, bool has_eligible)
{
	const char *rule = options_find(given, "min_share")   ? "options.min_share"
	                   : options_find(given, "max_share") ? "options.max_share"
	                   : options->goal.is_deterministic   ? "options.deterministic"
	                                                      : NULL;

	if (options->goal.omits_constant &&
	    (options_find(given, "min_share") || options_find(given, "max_share")))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s needs options.constant", rule));
	if (rule && !options->optimize_weights)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s needs options.optimize_weights", rule));
	rule = has_eligible                           ? "eligible"
	       : options->first_stage == STAGE_ALWAYS ? "options.first_stage"
	                                              : rule;
	if (rule && options->method == METHOD_CONVEX)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s needs the method direct", rule));
	if (options->goal.is_deterministic && options->components > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("options.deterministic needs options.components to be 1, or left out"));
}

FitOptions
fit_options_read(const Options *given, bool has_eligible)
{
	bool is_deterministic = options_boolean(given, "deterministic", false);
	FitOptions options = {
	    .method = options_choice(given, "method", methods),
	    .components =
	        (int) options_integer(given, "components", is_deterministic ? 1 : 5, 1, MAX_COMPONENTS),
	    .may_grow = !options_find(given, "components") && !is_deterministic,
	    .goal = {.lambda = options_number(given, "lambda", 10, 0, MAX_LAMBDA),
	             .is_deterministic = is_deterministic,
	             .omits_constant = !options_boolean(given, "constant", true)},
	    .first_stage = !options_find(given, "first_stage")           ? STAGE_IF_BETTER
	                   : options_boolean(given, "first_stage", true) ? STAGE_ALWAYS
	                                                                 : STAGE_NEVER,
	    .copies_are_people = options_boolean(given, "copies_are_people", false),
	    .max_envy_rate = options_number(given, "max_envy_rate", NAN, 0, 1),
	    .tolerance = check_tolerance(options_number(given, "tolerance", 0, -INFINITY, INFINITY)),
	    .confidence = check_confidence(
	        options_number(given, "confidence", DEFAULT_CONFIDENCE, -INFINITY, INFINITY)),
	    .optimize_weights = options_boolean(given, "optimize_weights", true),
	    .seed = options_integer(given, "seed", 0, PG_INT64_MIN, PG_INT64_MAX),
	    .max_rows = (int) options_integer(given, "max_rows", DEFAULT_MAX_ROWS, 1, SAMPLE_MAX_ROWS),
	    .holdout = options_number(given, "holdout", NAN, 0, MAX_HOLDOUT),
	    .names = {.outcomes = options_names(given, "outcomes"),
	              .feature_names = options_names(given, "feature_names")},
	    .categorical = options_names(given, "categorical")};

	if (!isnan(options.max_envy_rate))
	{
		check_limit(given, &options);
		options.goal.lambda = NAN;
	}
	check_method(given, &options, has_eligible);
	return options;
}

void
fit_options_take_shape(FitOptions *options, const Options *given, int features, int outcomes)
{
	/* The constant is one more. */
	model_check_shape(MODEL_MIXTURE, options->components + 1, outcomes, features);
	check_memory((double) options->components * outcomes * features * BYTES_PER_COEFFICIENT);
	model_check_names(&options->names, outcomes, features);
	options->goal.shares = shares_read(given, outcomes, options->names.outcomes);
}

void
fit_options_write(JsonBuilder *json, const char *key, const FitOptions *options)
{
	json_open_object(json, key);
	json_add_text(json, "method", methods[options->method]);
	json_add_number(json, "components", options->may_grow ? NAN : options->components);
	json_add_number(json, "lambda", options->goal.lambda);
	json_add_number(json, "max_envy_rate", options->max_envy_rate);
	json_add_number(json, "tolerance", options->tolerance);
	json_add_number(json, "confidence", options->confidence);
	json_add_boolean(json, "optimize_weights", options->optimize_weights);
	json_add_integer(json, "seed", options->seed);
	json_add_integer(json, "max_rows", options->max_rows);
	json_add_number(json, "holdout", options->holdout);
	if (options->first_stage != STAGE_IF_BETTER)
		json_add_boolean(json, "first_stage", options->first_stage == STAGE_ALWAYS);
	json_add_boolean(json, "constant", !options->goal.omits_constant);
	json_add_boolean(json, "deterministic", options->goal.is_deterministic);
	json_add_boolean(json, "copies_are_people", options->copies_are_people);
	json_add_names(json, "outcomes", options->names.outcomes);
	json_add_names(json, "feature_names", options->names.feature_names);
	json_add_names(json, "categorical", options->categorical);
	shares_write(json, options->goal.shares);
	json_close_object(json);
}
