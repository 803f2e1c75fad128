/* What both methods, and the weights' program, do to a tile of people. */
#ifndef ENVYFREE_TRAIN_STEPS_H
#define ENVYFREE_TRAIN_STEPS_H

#include "train/tiles.h"

#define TILES_PER_STEP 2

/* scores[row] = coefficients[row] . inputs */
extern void tile_scores(const Scaling *scaling, const Tile *tile, const float *coefficients,
                        int rows, Lanes *scores);

/* The reverse: from slopes by the scores to slopes by the coefficients, added unless `first`. */
extern void tile_coefficient_slopes(const Scaling *scaling, const Tile *tile, const Lanes *by_score,
                                    int rows, float *slopes, bool first);

extern float lanes_sum(const float *lanes);

/* The highest of `rows` values in each lane, and the first row that has it. */
extern void lanes_highest(const Lanes *values, int rows, float *highest, int *positions);

/* One classifier's choices. `scores` is room for a row per outcome. */
extern void tile_choose(const Scaling *scaling, const Tile *tile, const float *coefficients,
                        Lanes *scores, int *choices);

/* Each person's utility of their own lottery, plus the tolerance: what they envy is above it. */
extern void tile_envy_bars(const Tile *tile, int outcomes, const Lanes *lotteries, float tolerance,
                           float *bars);

/* pairs[i][j] is the utility that person i has for the lottery of person j. */
extern void tile_pair_utilities(const Lanes *utility, const Lanes *lotteries, int outcomes,
                                Lanes *pairs);

/* The people of one tile, each looking at the lottery of everyone in a tile. */
typedef struct Meeting
{
	int outcomes;
	const Lanes *utility; /* the enviers' */
	const float *bars;
	const Lanes *lotteries; /* those of the envied */

	/* Both are added to. */
	float *envy_counts;
	Lanes *coveted; /* for each of the envied, the sum of their enviers' utilities */
} Meeting;

extern void meeting_run(const Meeting *meeting);

/* How many steps to take in place of `steps`: wide shapes take fewer, as each costs more. */
extern int affordable_steps(double steps, const Scaling *scaling, int components);

/* Adam's moving averages, for an array of values. */
typedef struct Adam
{
	size_t count;
	int steps;
	int steps_taken;
	float *slopes; /* for the caller to fill before each step */
	float *means;
	float *squares;
} Adam;

extern Adam adam_new(size_t count, int steps);
extern void adam_free(Adam *adam);

/*
 * One step down the slopes times `scale`, plus the values times `decay`. Over all the steps, their
 * length falls from `rate` to 0 along a cosine.
 */
extern void adam_step(Adam *adam, float *values, float rate, float scale, float decay);

#endif
