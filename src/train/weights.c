/*
 * The program has a slack for each pair of people. Cutting planes reach its optimum with a column
 * for each component and one for the mean envy, which each cut bounds from below.
 */
#include "train/weights.h"

#include <math.h>
#include <string.h>

#include "lp/lp.h"
#include "train/panel.h"

#define MOST_CUTS 300

/* Single precision cannot tell objectives apart more finely. */
#define LEAST_GAP 1e-7

/* Cutting part of the way from the best weights to the program's takes far fewer cuts. */
#define STRIDE 0.3

/* The last column is lambda times the envy. Costs are over `unit`, to suit GLPK's tolerances. */
static Lp *
new_program(const Panel *panel, double unit, double *scratch)
{
	int count = panel->components;
	Lp *lp = lp_create(count + 1);

	for (int k = 0; k < count; k++)
	{
		lp_set_column(lp, k, panel->losses[k] / unit, 0, INFINITY);
		scratch[k] = 1;
	}
	lp_set_column(lp, count, 1, 0, INFINITY);
	lp_add_row(lp, count, NULL, scratch, 1, 1);
	return lp;
}

static void
add_cut(Lp *lp, const Panel *panel, double factor, double *row)
{
	for (int k = 0; k < panel->components; k++)
	{
		row[k] = panel->slopes[k] * factor;
		/* Rounding noise in place of a 0 makes the simplex method unstable. */
		row[k] = fabs(row[k]) < 1e-8 ? 0 : row[k];
	}
	row[panel->components] = -1;
	lp_add_row(lp, panel->components + 1, NULL, row, -INFINITY, 0);
}

static void
move_towards_solution(const Lp *lp, const double *from, double stride, int count, double *weights)
{
	double sum = 0;

	for (int k = 0; k < count; k++)
	{
		weights[k] = (1 - stride) * from[k] + stride * lp_value(lp, k);
		weights[k] = weights[k] < LEAST_GAP ? 0 : weights[k];
		sum += weights[k];
	}
	for (int k = 0; k < count; k++)
		weights[k] /= sum;
}

double
optimize_weights(Mix *mix, const Tiles *tiles, const Goal *goal, double gap)
{
	Panel *panel = panel_new(tiles, mix);
	int count = panel->components;
	double *trial = WORK_ALLOC(double, count + 1);
	double best = verdict_objective(panel_judge(panel, mix->weights, goal->tolerance), goal);
	double unit = fmax(fmax(best, panel->losses[count - 1]), LEAST_GAP);
	Lp *lp = new_program(panel, unit, trial);
	double bound = -INFINITY;
	bool closed = false;

	for (int cuts = 0; cuts < MOST_CUTS && !closed; cuts++)
	{
		add_cut(lp, panel, goal->lambda / unit, trial);
		if (!lp_solve(lp))
			break;

		/* A cut that did not raise the bound calls for one at the solution itself. */
		bool stalled = lp_objective(lp) * unit <= bound;

		bound = lp_objective(lp) * unit;
		closed = best - bound <= gap * best + LEAST_GAP * unit;
		move_towards_solution(lp, mix->weights, stalled || closed ? 1 : STRIDE, count, trial);

		double objective = verdict_objective(panel_judge(panel, trial, goal->tolerance), goal);

		/* At the end the solution wins a near tie, as it has no traces of unused components. */
		if (objective < best + (closed ? gap * best : 0))
		{
			best = objective;
			memcpy(mix->weights, trial, count * sizeof(double));
		}
	}
	lp_free(lp);
	work_free(trial);
	panel_free(panel);
	return best;
}
