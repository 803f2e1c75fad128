/*
 * The linear program has a slack variable for each pair of people, which is too many. Cutting
 * planes reach the same optimum with one variable z for lambda times the mean excess envy:
 *
 *     minimise losses . w + z   subject to   w >= 0, sum of w = 1, z >= lambda g . w for each cut g
 *
 * Each cut is a subgradient from choice_matrix_score(). The program's value is a lower bound, the
 * best weights so far give an upper bound, and cuts are added until the two meet.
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

/* The last column is lambda times the envy. Costs are over `unit`, to suit GLPK's tolerances. */
static Lp *
new_program(const ChoiceMatrix *matrix, double unit, double *scratch)
{
	int count = matrix->components;
	Lp *lp = lp_create(count + 1);

	for (int k = 0; k < count; k++)
	{
		lp_set_column(lp, k, matrix->losses[k] / unit, 0, INFINITY);
		scratch[k] = 1;
	}
	lp_set_column(lp, count, 1, 0, INFINITY);
	lp_add_row(lp, count, NULL, scratch, 1, 1);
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
	double *proposal = WORK_ALLOC(double, count + 1);
	double best = objective_value(choice_matrix_score(matrix, mix->weights, goal->tolerance), goal);
	double unit = fmax(fmax(best, matrix->losses[count - 1]), MIN_GAP);
	Lp *lp = new_program(matrix, unit, proposal);
	double bound = -INFINITY;
	bool closed = false;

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

		double objective =
		    objective_value(choice_matrix_score(matrix, proposal, goal->tolerance), goal);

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
