/* The histogram of signed envy over all pairs. */
#ifndef ENVYFREE_ENVY_DISTRIBUTION_H
#define ENVYFREE_ENVY_DISTRIBUTION_H

#include "envy/population.h"

#define DEFAULT_ENVY_BINS 40
#define MAX_ENVY_BINS 10000

typedef struct EnvyBin
{
	double low;
	double high;
	int64 pairs; /* of a sampled population: among those compared */
	double cumulative_share;
} EnvyBin;

/*
 * Bins of equal width from the lowest envy to the highest, taking in 0. `count` is the number
 * wanted, and becomes 0 for fewer than two people and 1 if every envy is 0.
 */
extern EnvyBin *envy_histogram(Population *population, int *count);

#endif
