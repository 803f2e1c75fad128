/*
 * A mix's choices for a set of people, on which any weights can be judged. Everyone meets everyone
 * up to 1,024 people, or fewer beyond 32 outcomes. Otherwise each tile meets a few.
 */
#ifndef ENVYFREE_TRAIN_PANEL_H
#define ENVYFREE_TRAIN_PANEL_H

#include "train/mix.h"
#include "train/tiles.h"

typedef struct Panel
{
	const Tiles *tiles;
	int components; /* the classifiers, then the constant */
	int *choices;   /* [tile][component][lane] */
	double *losses; /* each component's mean */

	/* From the last panel_judge(). */
	double *slopes;
	Lanes *lotteries;
	Lanes *coveted;
	Lanes *bars;
	Lanes *envy_counts;
} Panel;

typedef struct Verdict
{
	double loss;
	double excess; /* mean envy beyond the tolerance */
	double rate;
} Verdict;

extern Panel *panel_new(const Tiles *tiles, const Mix *mix);
extern void panel_free(Panel *panel);

/* Sets panel->slopes, whose product with these weights is the excess, and with others no more. */
extern Verdict panel_judge(Panel *panel, const double *weights, double tolerance);

/* The standard error of the mean loss saved against the constant, in the last panel_judge(). */
extern double panel_saving_error(const Panel *panel);

static inline double
verdict_objective(Verdict verdict, const Goal *goal)
{
	return verdict.loss + goal->lambda * verdict.excess;
}

extern double mix_objective(const Mix *mix, const Tiles *tiles, const Goal *goal);

#endif
