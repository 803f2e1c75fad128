/* The operations on one tile of people that both training methods share, and the Adam optimiser. */
#ifndef ENVYFREE_CORE_TRAIN_STEPS_H
#define ENVYFREE_CORE_TRAIN_STEPS_H

#include "core/train/tiles.h"

#define TILES_PER_STEP 2

/* scores[row] = coefficients[row] . inputs, or about BARRED_SCORE */
extern void tile_scores(const Scaling *scaling, const Tile *tile, const float *coefficients,
                        int rows, Lanes *scores);

/* Backpropagation through tile_scores(). Unless `first`, the result is added to `gradients`. */
extern void tile_coefficient_gradients(const Scaling *scaling, const Tile *tile,
                                       const Lanes *by_score, int rows, float *gradients,
                                       bool first);

extern float lanes_sum(const float *lanes);

/* The highest of `rows` values in each lane, and the first row that has it. */
extern void lanes_highest(const Lanes *values, int rows, float *highest, int *positions);

/* One classifier's choices. `scores` is room for a row per outcome. */
extern void tile_choose(const Scaling *scaling, const Tile *tile, const float *coefficients,
                        Lanes *scores, int *choices);

/*
 * For each person, their utility of their own lottery plus the tolerance. They envy a lottery that
 * is worth more to them.
 */
extern void tile_envy_thresholds(const Tile *tile, int outcomes, const Lanes *lotteries,
                                 float tolerance, float *thresholds);

/* pairs[i][j] is the utility that person i has for the lottery of person j. */
extern void tile_pair_utilities(const Lanes *utility, const Lanes *lotteries, int outcomes,
                                Lanes *pairs);

/* Two tiles: everyone in the first is compared with the lottery of everyone in the second. */
typedef struct TilePair
{
	int outcomes;
	const Lanes *utility; /* the enviers' */
	const float *thresholds;
	const Lanes *lotteries; /* those of the envied */

	/* Both are added to. */
	float *envy_counts;
	Lanes *enviers_utility; /* for each of the envied, the sum of their enviers' utilities */
} TilePair;

extern void tile_pair_compare(const TilePair *pair);

/* Cuts the number of steps for a large model, whose steps cost more. */
extern int affordable_steps(double steps, const Scaling *scaling, int components);

/* Adam's moving averages, for an array of values. */
typedef struct Adam
{
	size_t count;
	int steps;
	int steps_taken;
	float *gradients; /* for the caller to fill before each step */
	float *means;
	float *squares;
} Adam;

extern Adam adam_new(size_t count, int steps);
extern void adam_free(Adam *adam);

/*
 * One step of Adam. The gradient is `gradients` times `scale`, plus `decay` times the values. Over
 * all the steps, the learning rate falls from `rate` to 0 along a cosine.
 */
extern void adam_step(Adam *adam, float *values, float rate, float scale, float decay);

#endif
