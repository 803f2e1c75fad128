#include "postgres.h"

#include <math.h>

#include "train/certify.h"
#include "train/fit.h"
#include "train/trial.h"

/* By default. Fewer than the least would say nothing, and a small sample needs its rows. */
#define HELD_SHARE 0.1
#define LEAST_HELD 20
#define MOST_HELD 10000

/* For max_envy_rate. Past both limits, more rows would hardly tighten the certificate. */
#define CERTIFYING_SHARE 0.3
#define MOST_CERTIFYING 30000
#define AMPLE_CERTIFYING_FACTOR 50

/* The figures on training rows are a glance, for comparing with those on held-out rows. */
#define MOST_SEEN_AUDITED 2000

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

	return held < LEAST_HELD ? 0 : Min(held, MOST_HELD);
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
	return (int) Min(held, Max(MOST_CERTIFYING, AMPLE_CERTIFYING_FACTOR * needed));
}

static void
describe_trial(JsonBuilder *json, const char *key, const Fit *fit, const Model *model,
               const People *people)
{
	if (people->count == 0)
	{
		json_add_text(json, key, NULL);
		return;
	}

	Trial trial = trial_run(model, people, fit->options->tolerance);
	Range interval = envy_rate_interval(&trial.envy, fit->options->confidence);

	json_open_object(json, key);
	json_add_integer(json, "people", people->count);
	json_add_number(json, "loss", trial.loss);
	json_add_number(json, "constant_loss", constant_loss(people, fit->mix->constant));
	json_add_number(json, "mean_envy", envy_mean(&trial.envy));
	json_add_number(json, "envy_rate", envy_rate(&trial.envy));
	/* On the rows that a model was fitted to, an interval would say nothing of new people. */
	if (people == &fit->held)
	{
		json_add_number(json, "ci_low", interval.low);
		json_add_number(json, "ci_high", interval.high);
	}
	json_close_object(json);
}

static Jsonb *
describe(const Fit *fit, const Sample *sample)
{
	Model *model = mix_to_model(fit->mix, &fit->scaling, &(ModelDetails){0});
	People seen = people_at_most(&fit->training.people, MOST_SEEN_AUDITED);
	int used = fit->training.people.count + fit->held.count;
	JsonBuilder json = {0};

	json_open_object(&json, NULL);
	fit_options_write(&json, "options", fit->options);
	json_add_integer(&json, "rows_seen", sample->rows + sample->skipped);
	json_add_integer(&json, "rows_skipped", sample->skipped);
	json_add_integer(&json, "rows_used", used);
	json_add_boolean(&json, "sampled", used < sample->rows);
	json_add_number(&json, "lambda", fit->lambda);
	json_add_number(&json, "weight_decay", fit->mix->count > 0 ? fit->training.recipe.decay : NAN);
	json_add_number(&json, "utility_span", 2 * fit->scaling.utility.half);
	json_add_number(&json, "loss_span", 2 * fit->scaling.loss.half);
	json_add_integer(&json, "constant_outcome", fit->mix->constant + 1);
	json_add_number(&json, "constant_weight", fit->mix->weights[fit->mix->count]);
	describe_trial(&json, "in_sample", fit, model, &seen);
	describe_trial(&json, "holdout", fit, model, &fit->held);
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
	if (training->method == METHOD_CONVEX || direct_choose_recipe(training, &goal))
		fit->mix = method_fit(training, &goal);
	else
		fit->mix = mix_new(&fit->scaling, 0, cheapest_outcome(&fit->scaling, &training->people));
}

static void
fit_for_limit(Fit *fit)
{
	EnvyLimit limit = limit_of(fit->options);

	fit->mix = certified_fit(&fit->training, &fit->held, &limit, &fit->lambda);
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
	                        .recipe = {NAN}},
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
