/*
 * Finds the most envious pairs without listing all of them. A first walk gives each person's
 * highest envy, and only those who could make the top are walked again to list theirs.
 */
#ifndef ENVYFREE_ENVY_TOP_PAIRS_H
#define ENVYFREE_ENVY_TOP_PAIRS_H

#include "envy/population.h"

/* One person's envy of one distinct lottery. It stands for a pair with each of its holders. */
typedef struct EnviedLottery
{
	double envy;
	Datum envier;
	int lottery;
} EnviedLottery;

/* Enough of them to cover the worst `top` pairs, or all pairs if `top` is 0. */
extern EnviedLottery *find_top_pairs(Population *population, double tolerance, int64 top,
                                     int64 *count);

#endif
