#include "postgres.h"

#include <math.h>

#include "train/evaluate.h"
#include "train/frontier.h"
#include "train/mix_model.h"

/* The simple rules alone are tried too, at the last of these, and so is the constant. */
static const double lambdas[] = {0, 1, 3, 10, 30, 100, 300};
#define LAMBDAS ((int) lengthof(lambdas))

typedef struct FrontierPoint
{
	const Mix *mix;
	double lambda;
	Evaluation held;
} FrontierPoint;

static FrontierPoint *
point_of(const Fit *fit, const Mix *mix, double lambda)
{
	FrontierPoint *point = WORK_ALLOC(FrontierPoint, 1);

	*point = (FrontierPoint){
	    mix, lambda,
	    evaluate(mix_to_model(mix, &fit->basis->scaling), &fit->held, fit->options->tolerance)};
	return point;
}

/* The cheaper first, then the fairer, and then the one that was made to be fairer. */
static int
compare_points(const ListCell *left, const ListCell *right)
{
	const FrontierPoint *a = lfirst(left);
	const FrontierPoint *b = lfirst(right);

	if (a->held.loss != b->held.loss)
		return a->held.loss < b->held.loss ? -1 : 1;
	if (a->held.envy.envy_sum != b->held.envy.envy_sum)
		return a->held.envy.envy_sum < b->held.envy.envy_sum ? -1 : 1;
	if (a->lambda != b->lambda)
		return a->lambda > b->lambda ? -1 : 1;
	return a->mix->count - b->mix->count;
}

static List *
train_points(const Fit *fit, FrontierPoint *constant)
{
	Training *training = &fit->basis->training;
	bool has_constant = !fit->goal.omits_constant && fit_meets_shares(fit, constant->mix, false);
	int count = LAMBDAS + (training->method == METHOD_DIRECT);
	List *points = has_constant ? list_make1(constant) : NIL;

	for (int i = 0; i < count; i++)
	{
		Goal goal = goal_at(&fit->goal, lambdas[Min(i, LAMBDAS - 1)]);

		training->effort = i < LAMBDAS ? EFFORT_QUICK : EFFORT_RULES;

		Mix *mix = method_fit(training, &goal);

		if (fit_meets_shares(fit, mix, points == NIL && i == count - 1))
			points = lappend(points, point_of(fit, mix, goal.lambda));
	}
	list_sort(points, compare_points);
	return points;
}

void
write_frontier(ResultBuilder *result, const FitData *data, const FitOptions *options)
{
	Fit fit = fit_begin(data, options, EFFORT_QUICK);
	double least_envy = INFINITY;
	ListCell *cell;

	if (fit.held.count < 2)
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("a frontier needs at least 2 held-out people, but there are %d", fit.held.count),
		    errhint("Add people, or raise the option holdout. If identical rows are different "
		            "people, set copies_are_people."));

	FrontierPoint *constant = point_of(&fit, fit.basis->training.constant, INFINITY);
	List *points = train_points(&fit, constant);

	foreach (cell, points)
	{
		const FrontierPoint *point = lfirst(cell);
		const EnvyTotals *envy = &point->held.envy;

		/* One that costs more and is no fairer is not on the frontier. */
		if (envy_mean(envy) >= least_envy)
			continue;
		least_envy = envy_mean(envy);

		Model *model = fit_store(&fit, point->mix, point->lambda);

		result_add_float(result, point->held.loss);
		result_add_float(result, constant->held.loss - point->held.loss);
		result_add_float(result, envy_mean(envy));
		result_add_float(result, envy_rate(envy));
		result_add_float(result, envy_rate_bound(envy, options->confidence).high);
		result_add_pointer(result, model);
		result_end_row(result);
		pfree(model);
	}
}
