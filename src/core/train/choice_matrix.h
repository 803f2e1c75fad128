/*
 * The outcome that each component of a mix gives each of some people. With those fixed, any weights
 * can be scored without running the classifiers again.
 *
 * Up to 1,024 people, envy is measured on all pairs; with over 32 outcomes that number is lower.
 * Beyond it, each tile of people is compared with only a few tiles.
 */
#ifndef ENVYFREE_CORE_TRAIN_CHOICE_MATRIX_H
#define ENVYFREE_CORE_TRAIN_CHOICE_MATRIX_H

#include "core/train/mix.h"
#include "core/train/tiles.h"

typedef struct ChoiceMatrix
{
	const Tiles *tiles;
	int components; /* the classifiers, then the constant */
	int *choices;   /* [tile][component][lane] */
	double *losses; /* each component's mean */
	int *takers;    /* [component][outcome] */

	/* From the last choice_matrix_score(). */
	double *gradients;
	Lanes *lotteries;
	Lanes *enviers_utility;
	Lanes *thresholds;
	Lanes *envy_counts;
} ChoiceMatrix;

typedef struct MixScore
{
	double loss;
	double excess; /* mean envy beyond the tolerance */
	double rate;
} MixScore;

extern ChoiceMatrix *choice_matrix_new(const Tiles *tiles, const Mix *mix);
extern void choice_matrix_free(ChoiceMatrix *matrix);

/*
 * Computes the loss and the envy at these weights, and a subgradient of the envy in `gradients`:
 *
 *     gradients[k] = mean over pairs of [i envies j] (u_i[h_k(j)] - u_i[h_k(i)] - tolerance)
 *
 * The excess is convex in the weights. It equals gradients . weights here and is at least that for
 * any other weights, so the subgradient is a cutting plane for the linear program in weights.c.
 */
extern MixScore choice_matrix_score(ChoiceMatrix *matrix, const double *weights, double tolerance);

/*
 * The standard error of the mean loss saved against the constant, in the last
 * choice_matrix_score().
 */
extern double choice_matrix_saving_error(const ChoiceMatrix *matrix);

/* Each outcome's share of the people. */
extern void choice_matrix_shares(const ChoiceMatrix *matrix, const double *weights, double *shares);

static inline double
objective_value(MixScore score, const Goal *goal)
{
	return score.loss + goal->lambda * score.excess;
}

extern double mix_objective(const Mix *mix, const Tiles *tiles, const Goal *goal);

#endif
