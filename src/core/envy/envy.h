/* The definition of envy, and its totals over people held in plain arrays. */
#ifndef ENVYFREE_CORE_ENVY_ENVY_H
#define ENVYFREE_CORE_ENVY_ENVY_H

#include <float.h>
#include <stdint.h>

#include "core/stats/intervals.h"

/*
 * A person's slack is the envy that counts as a tie, so that 0.4 - 0.3 does not exceed 0.1. As a
 * rule it is ENVY_SLACK times their largest absolute utility. But a huge utility, such as -1e10 for
 * a barred outcome, must not hide the differences among the others. So the slack is at most
 * SLACK_PER_STEP times their finest step: the least distance of a utility from 0 or from their
 * best, other than none. The rounding of their own expected utility comes on top.
 */
#define ENVY_SLACK 1e-9
#define SLACK_PER_STEP 1e-4

/* The slack that does not depend on what the person gets. */
extern double utility_slack(const double *utility, int outcomes);

/* The most that rounding can do to an expected utility, whose terms have this size in all. */
static inline double
envy_rounding(double size, int outcomes)
{
	return 4 * (outcomes + 100) * DBL_EPSILON * size;
}

/* `own_size` is the expected absolute utility of the person's own allocation. */
static inline double
envy_slack(const double *utility, int outcomes, double own_size)
{
	return utility_slack(utility, outcomes) + envy_rounding(own_size, outcomes);
}

/* A pair is envious above this. */
static inline double
envy_threshold(double tolerance, double slack)
{
	return tolerance + envy_rounding(tolerance, 0) + slack;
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

static inline PairCount
envy_pair_count(int64_t people)
{
	return (PairCount) people * (people - 1);
}

/* These are NaN for fewer than two people. */
extern double envy_rate(const EnvyTotals *totals);
extern double envy_mean(const EnvyTotals *totals);

/*
 * The rate varies no more than a share of envy_trials() independent pairs does, and audits give
 * that share's interval. This is pair_rate_bound(), which is proven for every size, and so is what
 * certifies a model.
 */
extern Range envy_rate_bound(const EnvyTotals *totals, double confidence);

/* What an audit shows, whether it counted or estimated. NaN for what it cannot show. */
typedef struct EnvyFigures
{
	bool is_exact;
	double trials;
	double rate;
	double mean;
	double max;
} EnvyFigures;

extern EnvyFigures envy_figures(const EnvyTotals *totals);

/* How many independent pairs can be drawn from this many people. */
static inline double
envy_trials(int64_t people)
{
	return (double) (people >> 1);
}

/* How many people make the rate's interval reach at most `margin` to either side. */
extern double envy_people_for_margin(double margin, double confidence);

#endif
