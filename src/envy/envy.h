/* The definition of envy, and its totals over people held in plain arrays. */
#ifndef ENVYFREE_ENVY_ENVY_H
#define ENVYFREE_ENVY_ENVY_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#include "stats/intervals.h"

/* Keeps 0.4 - 0.3 from exceeding a tolerance of 0.1. */
#define ENVY_SLACK 1e-9

/* A pair is envious above this. `magnitude` is the envier's largest absolute utility. */
static inline double
envy_threshold(double tolerance, double magnitude)
{
	return tolerance + ENVY_SLACK * magnitude;
}

/* Envy up to this is only the rounding of a dot product, and alone makes no mean or max. */
static inline double
envy_noise(double magnitude, int outcomes)
{
	return 4 * outcomes * DBL_EPSILON * magnitude;
}

/* Past four billion people the pairs outgrow 64 bits. */
typedef __int128 PairCount;

typedef struct EnvyTotals
{
	int64_t people;
	PairCount envious_pairs;
	double envy_sum; /* of max(envy, 0) */
	double max_envy;
} EnvyTotals;

/* `utility` and `lotteries` have a row of `outcomes` numbers for each person. */
extern EnvyTotals envy_totals(const double *utility, const double *lotteries, int64_t people,
                              int outcomes, double tolerance);

static inline PairCount
envy_pair_count(int64_t people)
{
	return (PairCount) people * (people - 1);
}

/* These are NaN for fewer than two people. */
extern double envy_rate(const EnvyTotals *totals);
extern double envy_mean(const EnvyTotals *totals);
extern Range envy_rate_interval(const EnvyTotals *totals, double confidence);

/* How many independent pairs can be drawn from this many people. */
static inline double
envy_trials(int64_t people)
{
	return (double) (people >> 1);
}

/* How many people make the rate's interval reach at most `margin` to either side. */
extern double envy_people_for_margin(double margin, double confidence);

#endif
