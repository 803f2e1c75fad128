/* How far apart several groups' rates lie, with intervals that hold for all groups at once. */
#ifndef ENVYFREE_CORE_GROUPS_RATE_GAPS_H
#define ENVYFREE_CORE_GROUPS_RATE_GAPS_H

#include "core/groups/rates.h"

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

/* The two largest of the groups' numbers, which give the largest without any one group. */
typedef struct TopTwo
{
	int group;
	double first;
	double second;
} TopTwo;

typedef struct RateGaps
{
	const Rate *rates;
	int count;
	int defined;
	int lowest;
	int highest;
	double confidence; /* of each group's interval */
	TopTwo lows;
	TopTwo highs;
} RateGaps;

/*
 * Passes over undefined rates. The intervals hold for all groups at once, and jointly with those of
 * other metrics if `families`, the number of metrics, is above 1.
 */
extern RateGaps rate_gaps_of(const Rate *rates, int count, double confidence, int families);

extern Gap rate_gaps_widest(const RateGaps *gaps);

/* For a group's rate over the highest rate. */
extern Range rate_gaps_impact_interval(const RateGaps *gaps, int group);

/* The larger difference, with its groups, and the smaller ratio. */
extern Gap gap_worse(const Gap *a, const Gap *b);

#endif
