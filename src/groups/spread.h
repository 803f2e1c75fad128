/* How far apart several groups' rates lie, with intervals that hold for all groups at once. */
#ifndef ENVYFREE_GROUPS_SPREAD_H
#define ENVYFREE_GROUPS_SPREAD_H

#include "groups/rates.h"

#define NO_GROUP (-1)

/* With under two defined rates, the numbers are NaN and the groups NO_GROUP. */
typedef struct Gap
{
	double difference;
	Range difference_interval;
	double ratio;
	Range ratio_interval;
	int lowest;
	int highest;
	double lowest_rate;
	double highest_rate;
} Gap;

/* The largest of some groups' numbers, and the largest of the other groups'. */
typedef struct Top
{
	int group;
	double first;
	double second;
} Top;

typedef struct Spread
{
	const Rate *rates;
	int count;
	int defined;
	int lowest;
	int highest;
	double confidence; /* of each group's interval */
	Top lows;
	Top highs;
} Spread;

/* Passes over undefined rates. The intervals hold together with `families` - 1 more spreads'. */
extern Spread spread_of(const Rate *rates, int count, double confidence, int families);

extern Gap spread_gap(const Spread *spread);

/* For a group's rate over the highest rate. */
extern Range spread_impact_interval(const Spread *spread, int group);

/* The larger difference, with its groups, and the smaller ratio. */
extern Gap gap_worse(const Gap *a, const Gap *b);

#endif
