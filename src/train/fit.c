/* Trains for a price or a limit, and stores the result. */
#include "postgres.h"

#include <math.h>

#include "core/train/certify.h"
#include "core/train/drafts.h"
#include "model/mixture_inputs.h"
#include "train/evaluate.h"
#include "train/fit.h"
#include "train/mix_model.h"

/* For the solver's rounding. One classifier's intercepts are a coarser tool. */
#define SHARE_SLACK 5e-4
#define DETERMINISTIC_SHARE_SLACK 3e-3

bool
fit_meets_shares(const Fit *fit, const Mix *mix, bool must)
{
	const ShareBounds *bounds = fit->goal.shares;
	double shares[MAX_BOUNDED_OUTCOMES];

	if (!bounds)
		return true;

	People scored = people_at_most(&fit->basis->training.people, MAX_SCORED_PEOPLE);
	Tiles *tiles = tiles_new(&fit->basis->scaling, &scored);
	ChoiceMatrix *matrix = choice_matrix_new(tiles, mix);
	double slack =
	    fit->goal.is_deterministic ? DETERMINISTIC_SHARE_SLACK + 1.0 / scored.count : SHARE_SLACK;

	choice_matrix_shares(matrix, mix->weights, shares);
	choice_matrix_free(matrix);
	tiles_free(tiles);
	if (must)
		shares_check(bounds, shares, slack, fit->data->details.outcomes);
	return worst_share_miss(bounds, shares) <= slack;
}

static double
constant_weight(const Scaling *scaling, const Mix *mix)
{
	double weight = 0;

	for (int k = 0; k <= mix->count; k++)
		weight += mix_is_constant(scaling, mix, k) ? mix->weights[k] : 0;
	return mix_used_count(scaling, mix) > 0 ? weight : 1;
}

static bool
has_first_stage(const Basis *basis, const Mix *mix)
{
	return basis->inputs.tree_outputs > 0 && mix_used_count(&basis->scaling, mix) > 0;
}

static Jsonb *
describe(const Fit *fit, const Mix *mix, const Model *linear, double lambda)
{
	const Basis *basis = fit->basis;
	const SampleCounts *counts = &fit->data->counts;
	FitEvaluation evaluation = {linear, basis->scaling.constant,
	                            mix_to_model(basis->training.constant, &basis->scaling),
	                            fit->options->tolerance, fit->options->confidence};
	bool has_descended = mix_used_count(&basis->scaling, mix) > 0 && !basis->training.prefers_rules;
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	fit_options_write(&json, "options", fit->options);
	describe_rows(&json, counts->usable, counts->skipped, fit->data->people.count);
	json_add_boolean(&json, "sampled", counts->is_cut);
	json_add_boolean(&json, "first_stage", has_first_stage(basis, mix));
	json_add_number(&json, "lambda", lambda);
	json_add_number(&json, "weight_decay",
	                has_descended ? basis->training.hyperparameters.decay : NAN);
	json_add_number(&json, "utility_span", 2 * basis->scaling.utility.half);
	json_add_number(&json, "loss_span", 2 * basis->scaling.loss.half);
	json_add_integer(&json, "constant_outcome", basis->scaling.constant + 1);
	json_add_number(&json, "constant_weight", constant_weight(&basis->scaling, mix));
	describe_in_sample(&json, &evaluation, &fit->seen);
	describe_holdout(&json, &evaluation, &fit->held);
	json_close_object(&json);
	return json_finish(&json);
}

Model *
fit_store(const Fit *fit, const Mix *mix, double lambda)
{
	const Basis *basis = fit->basis;
	Model *linear = mix_to_model(mix, &basis->scaling);
	ModelDetails details = fit->data->details;
	Inputs inputs = basis->inputs;

	details.training = describe(fit, mix, linear, lambda);
	/* The trees' outputs are the last inputs, so their coefficients are the last numbers. */
	if (!has_first_stage(basis, mix))
	{
		linear->features -= inputs.tree_outputs;
		inputs.tree_outputs = 0;
	}
	return model_finish(
	    mixture_with_inputs(linear, &inputs, &basis->trees, fit->data->has_eligible, &details));
}

/* The highest of a few lower prices at which a draft clearly saves, for a NOTICE. */
static const char *
describe_lower_lambda(const Fit *fit)
{
	const Basis *basis = fit->basis;
	double lambdas[] = {fit->goal.lambda / 3, fit->goal.lambda / 10, 0};

	if (basis->training.people.count < MIN_PEOPLE_TO_DRAFT)
		return "There are too few people to learn from.";

	Drafting drafting = drafting_begin(&basis->training, &fit->goal);

	for (size_t i = 0; i < lengthof(lambdas) && fit->goal.lambda > 0; i++)
	{
		Goal goal = goal_at(&fit->goal, lambdas[i]);
		DraftMix draft = draft_fit(&drafting, &goal);

		if (draft.saves)
			return psprintf(
			    "A lambda of %.2g would lower the mean loss by about %.2g, at a mean envy of %.2g.",
			    draft.lambda,
			    (drafting.constant.loss - draft.score.loss) * 2 * basis->scaling.loss.half,
			    draft.score.excess * 2 * basis->scaling.utility.half);
	}
	return "No lower lambda would gain anything: add people, or features that say more about loss.";
}

static Mix *
fit_for_lambda(const Fit *fit)
{
	Training *training = &fit->basis->training;
	bool falls_back = !training->beats_constant && !fit->goal.omits_constant &&
	                  fit_meets_shares(fit, training->constant, false);
	Mix *mix = falls_back ? training->constant : method_fit(training, &fit->goal);

	if (mix_used_count(training->scaling, mix) == 0 && fit_meets_shares(fit, mix, true))
	{
		const char *advice = describe_lower_lambda(fit);

		ereport(NOTICE,
		        errmsg("the model is a constant: at a lambda of %g, nothing clearly beat treating "
		               "everyone alike",
		               fit->goal.lambda),
		        errhint("%s", advice));
	}
	return mix;
}

static EnvyTotals
held_out_envy(const Mix *mix, void *context)
{
	const Fit *fit = context;
	Model *model = mix_to_model(mix, &fit->basis->scaling);
	Evaluation evaluation = evaluate(model, &fit->held, fit->options->tolerance);

	pfree(model);
	return evaluation.envy;
}

static Mix *
fit_for_limit(const Fit *fit, double *lambda)
{
	const FitOptions *options = fit->options;
	Training *training = &fit->basis->training;
	Goal goal = fit->goal;

	goal.omits_constant |= !fit_meets_shares(fit, training->constant, false);

	Mix *mix = certified_fit(
	    training, &goal, &(Holdout){fit->held.count, held_out_envy, (void *) fit},
	    &(EnvyLimit){options->max_envy_rate, options->tolerance, options->confidence}, lambda);

	if (!mix)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("no model is certified under a max_envy_rate of %g", options->max_envy_rate),
		        errdetail("Under these rules no constant is free of envy, and the fairest model "
		                  "found fails too."),
		        errhint("Add an outcome that is open to everyone, such as no offer, or raise "
		                "max_envy_rate or tolerance."));
	if (mix_used_count(training->scaling, mix) == 0)
		ereport(
		    NOTICE, errmsg("only a constant model is certified under max_envy_rate"),
		    errhint("Raise max_envy_rate or tolerance, or train on more rows or on features that "
		            "say more about utility and loss."));
	return mix;
}

Model *
fit_model(const FitData *data, const FitOptions *options)
{
	Fit fit = fit_begin(data, options, EFFORT_FULL);
	double lambda = fit.goal.lambda;
	Mix *mix = isnan(lambda) ? fit_for_limit(&fit, &lambda) : fit_for_lambda(&fit);

	fit_meets_shares(&fit, mix, true);
	return fit_store(&fit, mix, lambda);
}
