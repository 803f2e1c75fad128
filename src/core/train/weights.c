/*
 * The linear program has a slack variable for each pair of people, which is too many. Cutting
 * planes reach the same optimum with one variable z for lambda times the mean excess envy:
 *
 *     minimise losses . w + z   subject to   w >= 0, sum of w = 1, z >= lambda g . w for each cut g
 *
 * Each cut is a subgradient from choice_matrix_score(). The program's value is a lower bound, the
 * best weights so far give an upper bound, and cuts are added until the two meet.
 *
 * Bounds on shares are rows too. One more variable lets them all be missed, at a price so high that
 * it is 0 if they can be met, and otherwise says how near one can come.
 */
#include "core/train/weights.h"

#include <math.h>
#include <string.h>

#include "core/lp/lp.h"
#include "core/train/choice_matrix.h"

#define MAX_CUTS 300

/* Single precision cannot tell objectives apart more finely. */
#define MIN_GAP 1e-7

/*
 * The next cut is made this share of the way from the best weights so far to the program's
 * solution. That takes far fewer cuts than cutting at the solution.
 */
#define STRIDE 0.3

#define MAX_SCALED_COST 1e7

static double
price_of_miss(const Goal *goal)
{
	return 2 * MAX_SPANS * (1 + goal->lambda);
}

static double
priced_miss(const ChoiceMatrix *matrix, const double *weights, const Goal *goal)
{
	double shares[MAX_BOUNDED_OUTCOMES];

	if (!goal->shares)
		return 0;
	choice_matrix_shares(matrix, weights, shares);
	return price_of_miss(goal) * worst_share_miss(goal->shares, shares);
}

static double
full_objective(ChoiceMatrix *matrix, const double *weights, const Goal *goal)
{
	return objective_value(choice_matrix_score(matrix, weights, goal->tolerance), goal) +
	       priced_miss(matrix, weights, goal);
}

static void
add_share_rows(Lp *lp, const ChoiceMatrix *matrix, const ShareBounds *bounds, double *row)
{
	int count = matrix->components;

	for (int y = 0; y < bounds->outcomes; y++)
	{
		for (int k = 0; k < count; k++)
			row[k] = (double) matrix->takers[k * bounds->outcomes + y] / matrix->tiles->people;
		row[count] = 0;
		row[count + 1] = -1;
		lp_add_row(lp, count + 2, NULL, row, -INFINITY, bounds->most[y]);
		row[count + 1] = 1;
		lp_add_row(lp, count + 2, NULL, row, bounds->least[y], INFINITY);
	}
}

/*
 * After the weights come lambda times the envy, and the miss. Costs are over `unit`, to suit GLPK's
 * tolerances.
 */
static Lp *
new_program(const ChoiceMatrix *matrix, const Goal *goal, double unit, double *scratch)
{
	int count = matrix->components;
	Lp *lp = lp_create(count + 2);

	for (int k = 0; k < count; k++)
	{
		lp_set_column(lp, k, matrix->losses[k] / unit, 0, INFINITY);
		scratch[k] = 1;
	}
	lp_set_column(lp, count, 1, 0, INFINITY);
	lp_set_column(lp, count + 1, fmin(price_of_miss(goal) / unit, MAX_SCALED_COST), 0, INFINITY);
	if (goal->omits_constant)
		lp_set_column(lp, count - 1, 0, 0, 0);
	lp_add_row(lp, count, NULL, scratch, 1, 1);
	if (goal->shares)
		add_share_rows(lp, matrix, goal->shares, scratch);
	return lp;
}

static void
add_cut(Lp *lp, const ChoiceMatrix *matrix, double factor, double *row)
{
	for (int k = 0; k < matrix->components; k++)
	{
		row[k] = matrix->gradients[k] * factor;
		/* Rounding noise in place of a 0 makes the simplex method unstable. */
		row[k] = fabs(row[k]) < 1e-8 ? 0 : row[k];
	}
	row[matrix->components] = -1;
	lp_add_row(lp, matrix->components + 1, NULL, row, -INFINITY, 0);
}

static void
move_towards_solution(const Lp *lp, const double *from, double stride, int count, double *weights)
{
	double sum = 0;

	for (int k = 0; k < count; k++)
	{
		weights[k] = (1 - stride) * from[k] + stride * lp_value(lp, k);
		weights[k] = weights[k] < MIN_GAP ? 0 : weights[k];
		sum += weights[k];
	}
	for (int k = 0; k < count; k++)
		weights[k] /= sum;
}

double
optimize_weights(Mix *mix, const Tiles *tiles, const Goal *goal, double gap)
{
	ChoiceMatrix *matrix = choice_matrix_new(tiles, mix);
	int count = matrix->components;
	double *proposal = WORK_ALLOC(double, count + 2);
	double best = objective_value(choice_matrix_score(matrix, mix->weights, goal->tolerance), goal);
	double unit = fmax(fmax(best, matrix->losses[count - 1]), MIN_GAP);
	Lp *lp = new_program(matrix, goal, unit, proposal);
	double bound = -INFINITY;
	bool closed = false;

	best += priced_miss(matrix, mix->weights, goal);
	for (int cuts = 0; cuts < MAX_CUTS && !closed; cuts++)
	{
		add_cut(lp, matrix, goal->lambda / unit, proposal);
		if (!lp_solve(lp))
			break;

		/* A cut that did not raise the bound calls for one at the solution itself. */
		bool stalled = lp_objective(lp) * unit <= bound;

		bound = lp_objective(lp) * unit;
		closed = best - bound <= gap * best + MIN_GAP * unit;
		move_towards_solution(lp, mix->weights, stalled || closed ? 1 : STRIDE, count, proposal);

		double objective = full_objective(matrix, proposal, goal);

		/* At the end the solution wins a near tie, as it has no traces of unused components. */
		if (objective < best + (closed ? gap * best : 0))
		{
			best = objective;
			memcpy(mix->weights, proposal, count * sizeof(double));
		}
	}
	lp_free(lp);
	work_free(proposal);
	choice_matrix_free(matrix);
	return best;
}

void
keep_best_component(Mix *mix, const Tiles *tiles, const Goal *goal)
{
	ChoiceMatrix *matrix = choice_matrix_new(tiles, mix);
	double least = INFINITY;
	int best = 0;

	memset(mix->weights, 0, matrix->components * sizeof(double));
	/* The constant comes first, so that it wins a tie. */
	for (int k = mix->count - goal->omits_constant; k >= 0; k--)
	{
		mix->weights[k] = 1;

		double objective = full_objective(matrix, mix->weights, goal);

		mix->weights[k] = 0;
		best = objective < least ? k : best;
		least = fmin(objective, least);
	}
	mix->weights[best] = 1;
	choice_matrix_free(matrix);
}
