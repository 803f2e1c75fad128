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
	int64 envious_pairs; /* if the figures are exact */
	EnvyFigures figures;
	Range rate_interval;
	double net;
	Range net_interval;
} GroupEnvy;

typedef struct GroupEnvySums GroupEnvySums;

extern GroupEnvySums *envy_between_groups(Population *population, double tolerance);

/* Groups go by their numbers. The first is quick, and the second adds the intervals. */
extern double group_envy_rate(const GroupEnvySums *totals, int envier, int envied);
extern GroupEnvy group_envy_of(const GroupEnvySums *totals, int envier, int envied,
                               double confidence);

#endif
