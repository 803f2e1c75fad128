#include "postgres.h"

#include <math.h>

#include "train/fit.h"
#include "train/method.h"
#include "train/trial.h"

/* By default. Fewer than the least would say nothing, and a small sample needs its rows. */
#define HELD_SHARE 0.1
#define LEAST_HELD 20
#define MOST_HELD 10000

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

static int
rows_to_hold(const FitOptions *options, int rows)
{
	if (!isnan(options->holdout))
		return (int) (options->holdout * rows + 1e-9);

	int held = (int) (HELD_SHARE * rows + 1e-9);

	return held < LEAST_HELD ? 0 : Min(held, MOST_HELD);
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
	json_add_number(&json, "weight_decay", fit->training.decay);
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

Model *
fit_sample(const Sample *sample, const FitOptions *options)
{
	People people = sample_draw(sample);
	int held = rows_to_hold(options, people.count);
	Fit fit = {.options = options,
	           .training = {.scaling = &fit.scaling,
	                        .people = people_slice(&people, held, people.count - held),
	                        .components = options->components,
	                        .optimize_weights = options->optimize_weights,
	                        .random = {hash_mix(options->seed + 1)},
	                        .decay = NAN},
	           .held = people_slice(&people, 0, held),
	           .lambda = options->lambda};
	Goal goal = {.lambda = options->lambda};

	fit.scaling = scaling_new(&fit.training.people, options->method == METHOD_DIRECT);
	if (options->method != METHOD_DIRECT || !isnan(options->max_envy_rate))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("not built yet"));
	direct_choose_decay(&fit.training, &goal);
	fit.mix = direct_fit(&fit.training, &goal);

	ModelDetails details = options->names;

	details.training = describe(&fit, sample);
	return mix_to_model(fit.mix, &fit.scaling, &details);
}
