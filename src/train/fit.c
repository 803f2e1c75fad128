#include "postgres.h"

#include <math.h>

#include "core/train/certify.h"
#include "train/evaluate.h"
#include "train/fit.h"
#include "train/mix_model.h"
#include "train/sample_draw.h"

/* By default. Fewer than the least would say nothing, and a small sample needs its rows. */
#define HELD_SHARE 0.1
#define MIN_HELD 20
#define MAX_HELD 10000

/* For max_envy_rate. Past both limits, more rows would hardly tighten the certificate. */
#define CERTIFYING_SHARE 0.3
#define MAX_CERTIFYING 30000
#define AMPLE_CERTIFYING_FACTOR 50

/* The figures on training rows are a glance, for comparing with those on held-out rows. */
#define MAX_SEEN_AUDITED 2000

typedef struct Fit
{
	const FitOptions *options;
	Scaling scaling;
	Training training;
	People held;
	Mix *mix;
	double lambda;
} Fit;

static EnvyLimit
limit_of(const FitOptions *options)
{
	return (EnvyLimit){options->max_envy_rate, options->tolerance, options->confidence};
}

/* Rounded down, but 0.3 of 10 rows is 3. */
static int
share_of(double share, int rows)
{
	return (int) (share * rows + 1e-6);
}

static int
rows_to_hold(const FitOptions *options, int rows)
{
	if (!isnan(options->holdout))
		return share_of(options->holdout, rows);

	int held = share_of(HELD_SHARE, rows);

	return held < MIN_HELD ? 0 : Min(held, MAX_HELD);
}

static int
rows_to_certify(const FitOptions *options, int rows, const Sample *sample)
{
	EnvyLimit limit = limit_of(options);
	double needed = people_to_certify(&limit);
	double share = isnan(options->holdout) ? CERTIFYING_SHARE : options->holdout;
	int held = share_of(share, rows);

	if (held < needed)
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("certifying a max_envy_rate of %g needs at least %.0f rows, but there are %d",
		           limit.rate, ceil(needed / share - 1e-6), rows),
		    errdetail("The certificate takes %.0f held-out people, even for a model that causes "
		              "no envy. A useful model takes several times as many.",
		              needed),
		    rows < sample->rows
		        ? errhint("Training uses a sample: raise max_rows or envyfree.max_memory.")
		        : errhint("Add rows, raise max_envy_rate, or use lambda."));
	if (!isnan(options->holdout))
		return held;
	return (int) Min(held, Max(MAX_CERTIFYING, AMPLE_CERTIFYING_FACTOR * needed));
}

static Jsonb *
describe(const Fit *fit, const Sample *sample)
{
	Model *model = mix_to_model(fit->mix, &fit->scaling, &(ModelDetails){0});
	FitEvaluation evaluation = {model, fit->mix->constant, fit->options->tolerance,
	                            fit->options->confidence};
	People seen = people_at_most(&fit->training.people, MAX_SEEN_AUDITED);
	int used = fit->training.people.count + fit->held.count;
	JsonBuilder json = {0};

	json_open_object(&json, NULL);
	fit_options_write(&json, "options", fit->options);
	describe_rows(&json, sample->rows, sample->skipped, used);
	json_add_boolean(&json, "sampled", used < sample->rows);
	json_add_number(&json, "lambda", fit->lambda);
	json_add_number(&json, "weight_decay",
	                fit->mix->count > 0 ? fit->training.hyperparameters.decay : NAN);
	json_add_number(&json, "utility_span", 2 * fit->scaling.utility.half);
	json_add_number(&json, "loss_span", 2 * fit->scaling.loss.half);
	json_add_integer(&json, "constant_outcome", fit->mix->constant + 1);
	json_add_number(&json, "constant_weight", fit->mix->weights[fit->mix->count]);
	describe_in_sample(&json, &evaluation, &seen);
	describe_holdout(&json, &evaluation, &fit->held);
	json_close_object(&json);
	pfree(model);
	return json_finish(&json);
}

static void
fit_for_lambda(Fit *fit)
{
	Training *training = &fit->training;
	Goal goal = {.lambda = fit->options->lambda};

	fit->lambda = goal.lambda;
	if (training->method == METHOD_CONVEX || direct_tune(training, &goal))
		fit->mix = method_fit(training, &goal);
	else
		fit->mix = mix_new(&fit->scaling, 0, cheapest_outcome(&fit->scaling, &training->people));
}

static EnvyTotals
held_out_envy(const Mix *mix, void *context)
{
	const Fit *fit = context;
	Model *model = mix_to_model(mix, &fit->scaling, &(ModelDetails){0});
	Evaluation evaluation = evaluate(model, &fit->held, fit->options->tolerance);

	pfree(model);
	return evaluation.envy;
}

static void
fit_for_limit(Fit *fit)
{
	EnvyLimit limit = limit_of(fit->options);

	fit->mix = certified_fit(&fit->training, &(Holdout){fit->held.count, held_out_envy, fit},
	                         &limit, &fit->lambda);
	if (fit->mix->count == 0)
		ereport(
		    NOTICE, errmsg("only a constant model is certified under max_envy_rate"),
		    errdetail("Everyone gets outcome %d.", fit->mix->constant + 1),
		    errhint("Raise max_envy_rate or tolerance, or train on more rows or on features that "
		            "say more about utility and loss."));
}

Model *
fit_sample(const Sample *sample, const FitOptions *options)
{
	People people = sample_draw(sample);
	bool has_limit = !isnan(options->max_envy_rate);
	int held = has_limit ? rows_to_certify(options, people.count, sample)
	                     : rows_to_hold(options, people.count);
	Fit fit = {.options = options,
	           .training = {.method = options->method,
	                        .scaling = &fit.scaling,
	                        .people = people_slice(&people, held, people.count - held),
	                        .components = options->components,
	                        .optimize_weights = options->optimize_weights,
	                        .random = {hash_mix((uint64) options->seed + 1)},
	                        .hyperparameters = {NAN}},
	           .held = people_slice(&people, 0, held)};

	fit.scaling = scaling_new(&fit.training.people, options->method == METHOD_DIRECT);
	if (has_limit)
		fit_for_limit(&fit);
	else
		fit_for_lambda(&fit);

	ModelDetails details = options->names;

	details.training = describe(&fit, sample);
	return mix_to_model(fit.mix, &fit.scaling, &details);
}
