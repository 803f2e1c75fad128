/* What both methods, and the weights' program, do to a tile of people. */
#ifndef ENVYFREE_TRAIN_STEPS_H
#define ENVYFREE_TRAIN_STEPS_H

#include "train/tiles.h"

/* scores[row] = coefficients[row] . inputs */
extern void tile_scores(const Scaling *scaling, const Tile *tile, const float *coefficients,
                        int rows, Lanes *scores);

/* The reverse: from slopes by the scores to slopes by the coefficients, added unless `first`. */
extern void tile_coefficient_slopes(const Scaling *scaling, const Tile *tile, const Lanes *by_score,
                                    int rows, float *slopes, bool first);

/* The highest of `rows` values in each lane, and the first row that has it. */
extern void lanes_highest(const Lanes *values, int rows, float *highest, int *positions);

/* Each person's utility of their own lottery, plus the tolerance: what they envy is above it. */
extern void tile_envy_bars(const Tile *tile, int outcomes, const Lanes *lotteries, float tolerance,
                           float *bars);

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

/* Adam's moving averages, for an array of values. */
typedef struct Adam
{
	size_t count;
	int steps;
	float *slopes; /* for the caller to fill before each step */
	float *means;
	float *squares;
} Adam;

extern Adam adam_new(size_t count);
extern void adam_free(Adam *adam);

/* One step down the slopes times `scale`, plus the values times `decay`. */
extern void adam_step(Adam *adam, float *values, float rate, float scale, float decay);

#endif
