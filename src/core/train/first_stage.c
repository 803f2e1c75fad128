#include "core/train/first_stage.h"

#include <math.h>

#include "core/base/work.h"
#include "core/boost/boost.h"
#include "core/forest/scorer.h"
#include "core/stats/cholesky.h"
#include "core/train/regression.h"

#define FOLDS 3
#define MIN_PEOPLE 150
#define MAX_PEOPLE 30000
#define MAX_STAGE_OUTCOMES 50

/* Of people times outcomes times features. */
#define MAX_CELLS 5e6

/* Trees in all, so that scoring stays quick. */
#define MAX_STAGE_TREES 7200
#define MIN_ROUNDS 20

/*
 * Of the limit on memory, most of which the sample may hold: for a tree in all its forms, for a
 * feature's histograms, and for a number in a row of inputs.
 */
#define BYTES_PER_TREE 24000
#define BYTES_PER_FEATURE 1e6
#define BYTES_PER_NUMBER 256

#define SCREENED_PEOPLE 2400
#define SCREENED_OUTCOMES 6
#define CURVE_TERMS 4

/* The share of a target's variance that trees must explain beyond least squares, on average. */
#define MIN_SCREENED_GAIN 0.02

static const BoostSettings screening = {
    .max_rounds = 25, .max_leaves = 12, .min_leaf_rows = 10, .learning_rate = 0.35, .patience = 3};
static const BoostSettings growing = {
    .max_rounds = 200, .max_leaves = 15, .min_leaf_rows = 10, .learning_rate = 0.15, .patience = 8};

static int
affordable_rounds(const People *people, double memory)
{
	return (int) fmin(growing.max_rounds, fmin(MAX_STAGE_TREES, memory / BYTES_PER_TREE) / FOLDS /
	                                          (2 * people->outcomes));
}

int
first_stage_size(const People *people, double memory)
{
	double affordable = MAX_CELLS / people->outcomes / (people->features + 4);
	double fitting = memory / BYTES_PER_NUMBER / (people->features + 4 * people->outcomes);
	int count = (int) fmin(fmin(people->count, fitting), fmin(affordable, MAX_PEOPLE));

	if (people->features > memory / BYTES_PER_FEATURE)
		return 0;
	return count < MIN_PEOPLE || people->outcomes > MAX_STAGE_OUTCOMES ||
	               affordable_rounds(people, memory) < MIN_ROUNDS
	           ? 0
	           : count;
}

static void
find_targets(const FirstStage *stage, int count, int target, double *targets)
{
	for (int i = 0; i < count; i++)
		targets[i] = scaled_target(stage->scaling, &stage->people, i, target);
}

static Forest
empty_forest(const People *people)
{
	return (Forest){people->features, 2 * people->outcomes,
	                .base = WORK_ALLOC(double, 2 * people->outcomes)};
}

/*
 * The squared error, on the first `held` people, of a cubic in the least squares prediction. Trees
 * must beat that, since a curve that only flattens a straight line seldom changes who gets what.
 */
static double
linear_error(const Regression *regression, const Scaling *scaling, const People *people, int held,
             int target, const double *targets)
{
	double gram[CURVE_TERMS][CURVE_TERMS] = {};
	double curve[CURVE_TERMS] = {};
	double squares = 0;

	/* Backwards, so that the curve is fitted before the held-out people come. */
	for (int i = people->count - 1; i >= 0; i--)
	{
		double x = regression_predict(regression, scaling, people->rows[i], target);
		double powers[CURVE_TERMS] = {1, x, x * x, x * x * x};
		double error = targets[i];

		if (i == held - 1 && !cholesky_factor(*gram, CURVE_TERMS, 0))
			return INFINITY;
		if (i == held - 1)
			cholesky_solve(*gram, CURVE_TERMS, curve);
		for (int a = 0; a < CURVE_TERMS && !isnan(targets[i]); a++)
		{
			error -= curve[a] * powers[a];
			curve[a] += i < held ? 0 : targets[i] * powers[a];
			for (int b = 0; b <= a && i >= held; b++)
				gram[a][b] += powers[a] * powers[b] + (a == b) * 1e-9;
		}
		squares += i < held && !isnan(error) ? error * error : 0;
	}
	return squares;
}

bool
first_stage_is_promising(const FirstStage *stage, const People *linear)
{
	People people = people_at_most(&stage->people, SCREENED_PEOPLE);
	int held = people.count / FOLDS;
	People same = people_at_most(linear, people.count);
	People rest = people_slice(linear, held, people.count - held);
	Regression regression = regression_fit(stage->scaling, &rest);
	BinnedRows rows = bin_people(&people, stage->categories);
	double *targets = WORK_ALLOC(double, people.count);
	Forest trees = empty_forest(&people);
	int screened = people.outcomes < SCREENED_OUTCOMES ? people.outcomes : SCREENED_OUTCOMES;
	double gains = 0;

	for (int t = 0; t < 2 * screened; t++)
	{
		int target = t / 2 * people.outcomes / screened + t % 2 * people.outcomes;

		find_targets(stage, people.count, target, targets);

		HeldLoss loss =
		    boost(&(BoostTask){&rows, screening, BOOST_SQUARED, 1, targets, NULL, 0, held}, &trees,
		          target, NULL);
		double squares = regression.coefficients ? linear_error(&regression, stage->scaling, &same,
		                                                        held, target, targets)
		                                         : INFINITY;

		if (loss.loss < squares && held_loss_beats_plain(&loss))
			gains += (fmin(squares, loss.plain_loss) - loss.loss) / loss.plain_loss;
	}
	for (int i = 0; i < trees.count; i++)
		work_free(trees.trees[i].nodes);
	regression_free(&regression);
	work_free(targets);
	return gains > MIN_SCREENED_GAIN * 2 * screened;
}

double *
first_stage_fit(const FirstStage *stage, Forest *trees)
{
	const People *people = &stage->people;
	int outputs = 2 * people->outcomes;
	BinnedRows rows = bin_people(people, stage->categories);
	double *targets = WORK_ALLOC(double, people->count);
	double *margins = WORK_ALLOC(double, people->count);
	double *result = work_alloc(people->count, outputs * sizeof(double));
	BoostTask task = {&rows, growing, BOOST_SQUARED, 1, targets};

	*trees = empty_forest(people);
	task.settings.max_rounds = affordable_rounds(people, stage->memory);
	for (int target = 0; target < outputs; target++)
	{
		double base = 0;

		find_targets(stage, people->count, target, targets);
		for (int fold = 0; fold < FOLDS; fold++)
		{
			task.first_held = fold * people->count / FOLDS;
			task.held_count = (fold + 1) * people->count / FOLDS - task.first_held;
			boost(&task, trees, target, margins + task.first_held);
			base += trees->base[target] / FOLDS;
		}
		trees->base[target] = base;
		for (int i = 0; i < people->count; i++)
			result[(size_t) i * outputs + target] = margins[i];
	}
	for (int i = 0; i < trees->count; i++)
		trees->trees[i].weight = 1.0 / FOLDS;
	work_free(targets);
	work_free(margins);
	return result;
}

double *
first_stage_outputs(const Forest *trees, const People *people)
{
	Scorer *scorer = scorer_new(trees);
	double *outputs = work_alloc(people->count, trees->outputs * sizeof(double));

	for (int i = 0; i < people->count; i++)
	{
		work_check_interrupts();
		scorer_walk(scorer, people->rows[i]);
		scorer_margins(scorer, outputs + (size_t) i * trees->outputs);
	}
	return outputs;
}
