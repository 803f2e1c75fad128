/*
 * A sequential test of a limit, which adds up the evidence of one period after another.
 *
 * The limit holds while own >= slope * other - offset. Each period takes the point of that line at
 * the usual rates, steps away from it in the direction that the counts measure best, and multiplies
 * the odds by the likelihood ratio of the two points. That ratio has a mean of at most 1 wherever
 * the limit holds, whatever the true rates and however small the counts.
 *
 * Against the limit there are three Shiryaev-Roberts sums, for a slight, a clear and a gross
 * breach: R = (R + share) x ratio adds up the odds of a breach that began in each period so far.
 * The shares add up to 1, so the sums' mean grows by at most 1 a period. An alarm needs R of
 * (periods in a year) x (pairs) / alpha, and so by Doob's inequality the chance of any false one in
 * a year is at most alpha. The likeliest start, which a CUSUM finds, says since when.
 *
 * For the limit there is a CUSUM, which passes at odds of 2 / alpha. Only that ends an alarm.
 */
#ifndef ENVYFREE_CORE_GROUPS_MONITOR_H
#define ENVYFREE_CORE_GROUPS_MONITOR_H

#include <stdint.h>

#include "core/groups/parity.h"

#define BREACH_SIZES 3

/* What a period still counts for in what is usual, one period later. */
#define MONITOR_FADE 0.9

typedef struct MonitorRule
{
	GapForm form;
	double lowest_allowed; /* of the parity */
	bool by_significance;  /* fail what is outside the limit, and surely short of equal rates */
	double alpha;
	double chances; /* for a false alarm in a year: its periods, times the pairs */
} MonitorRule;

/* The periods since the likeliest start of a breach. */
typedef struct Evidence
{
	double odds;
	int64_t since;
	RatePair total;
} Evidence;

/* Start from {}. */
typedef struct Monitor
{
	RatePair usual; /* effective counts, in which older periods fade */
	double sums[BREACH_SIZES];
	Evidence against[BREACH_SIZES];
	double odds_for;
	bool is_passing;
	bool is_failing;
	Evidence alarm; /* while it is failing */
} Monitor;

extern void monitor_add(Monitor *monitor, const MonitorRule *rule, RatePair rates, int64_t period);

/* Whether recent periods put a pair of groups outside the limit, and surely short of equal rates.
 */
extern bool monitor_is_behind(const Monitor *monitor, const MonitorRule *rule, double confidence);

/* A single rate that must stay low is a difference from a rate that is known to be 0. */
extern RatePair pair_for_single_rate(double rate, double trials);

#endif
