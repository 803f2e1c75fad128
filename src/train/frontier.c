#include "postgres.h"

#include <math.h>

#include "train/evaluate.h"
#include "train/frontier.h"
#include "train/mix_model.h"

/* The simple rules alone are tried too, at the last of these, and so is the constant. */
static const double lambdas[] = {0, 1, 3, 6, 12, 30, 100, 300};
#define LAMBDAS ((int) lengthof(lambdas))

typedef struct FrontierPoint
{
	const Mix *mix;
	double lambda;
	Evaluation held;
} FrontierPoint;

static FrontierPoint
point_of(const Fit *fit, const Mix *mix, double lambda)
{
	return (FrontierPoint){
	    mix, lambda,
	    evaluate(mix_to_model(mix, &fit->basis->scaling), &fit->held, fit->options->tolerance)};
}

/* The cheaper first, then the fairer, and then the one that was made to be fairer. */
static int
compare_points(const void *left, const void *right)
{
	const FrontierPoint *a = left;
	const FrontierPoint *b = right;

	if (a->held.loss != b->held.loss)
		return a->held.loss < b->held.loss ? -1 : 1;
	if (a->held.envy.envy_sum != b->held.envy.envy_sum)
		return a->held.envy.envy_sum < b->held.envy.envy_sum ? -1 : 1;
	if (a->lambda != b->lambda)
		return a->lambda > b->lambda ? -1 : 1;
	return a->mix->count - b->mix->count;
}

/* Returns how many there are. */
static int
train_points(const Fit *fit, const FrontierPoint *constant, FrontierPoint *points)
{
	Training *training = &fit->basis->training;
	int tried = LAMBDAS + (training->method == METHOD_DIRECT);
	int count = 0;

	/* Validation tried one price, and the rules alone get their own point. */
	training->prefers_rules = false;
	if (!fit->goal.omits_constant && fit_meets_shares(fit, constant->mix, false))
		points[count++] = *constant;
	for (int i = 0; i < tried; i++)
	{
		Goal goal = goal_at(&fit->goal, lambdas[Min(i, LAMBDAS - 1)]);

		training->effort = i < LAMBDAS ? EFFORT_QUICK : EFFORT_RULES;

		Mix *mix = method_fit(training, &goal);

		if (fit_meets_shares(fit, mix, count == 0 && i == tried - 1))
			points[count++] = point_of(fit, mix, goal.lambda);
	}
	qsort(points, count, sizeof(FrontierPoint), compare_points);
	return count;
}

void
write_frontier(ResultBuilder *result, const FitData *data, const FitOptions *options)
{
	Fit fit = fit_begin(data, options, EFFORT_QUICK);
	double least_envy = INFINITY;

	if (fit.held.count < 2)
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("a frontier needs at least 2 held-out people, but there are %d", fit.held.count),
		    errhint("Add people, or raise the option holdout. If identical rows are different "
		            "people, set copies_are_people."));

	FrontierPoint constant = point_of(&fit, fit.basis->training.constant, INFINITY);
	FrontierPoint points[LAMBDAS + 2];
	int count = train_points(&fit, &constant, points);

	for (const FrontierPoint *point = points; point < points + count; point++)
	{
		const EnvyTotals *envy = &point->held.envy;

		/* One that costs more and is no fairer is not on the frontier. */
		if (envy_mean(envy) >= least_envy)
			continue;
		least_envy = envy_mean(envy);

		Model *model = fit_store(&fit, point->mix, point->lambda);

		result_add_float(result, point->held.loss);
		result_add_float(result, constant.held.loss - point->held.loss);
		result_add_float(result, envy_mean(envy));
		result_add_float(result, envy_rate(envy));
		result_add_float(result, envy_rate_bound(envy, options->confidence).high);
		result_add_pointer(result, model);
		result_end_row(result);
		pfree(model);
	}
}
