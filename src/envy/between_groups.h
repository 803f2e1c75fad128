/* The envy that each group feels towards each group, itself included. */
#ifndef ENVYFREE_ENVY_BETWEEN_GROUPS_H
#define ENVYFREE_ENVY_BETWEEN_GROUPS_H

#include "envy/population.h"

/* Rates, means and intervals are NaN without pairs. */
typedef struct GroupEnvy
{
	const EnvyGroup *envier;
	const EnvyGroup *envied;
	int64 pairs;
	int64 envious_pairs;
	double trials; /* independent pairs that the rate is worth */
	double rate;
	Range rate_interval;
	double mean;
	double net;
	Range net_interval;
} GroupEnvy;

/* A square table in the groups' order, with a row for each envier; `groups` gets its side. */
extern GroupEnvy *envy_between_groups(Population *population, double tolerance, double confidence,
                                      int *groups);

#endif
