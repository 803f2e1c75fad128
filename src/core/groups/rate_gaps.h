/*
 * Where each of several groups stands against a benchmark, and the gap that sums them up.
 *
 * An interval's two ends answer different questions. The good end says whether any group is surely
 * too far behind, so it is corrected for the number of pairs that could show that (Bonferroni). The
 * bad end says whether all are surely close enough. That needs every pair to agree, and so needs no
 * correction.
 *
 * The best-treated group of a sample need not be the best-treated one in truth. So without a
 * reference the bad end also allows for the group that could be highest, and the good end uses the
 * group that is most surely high.
 */
#ifndef ENVYFREE_CORE_GROUPS_RATE_GAPS_H
#define ENVYFREE_CORE_GROUPS_RATE_GAPS_H

#include "core/groups/parity.h"

#define NO_GROUP (-1)

/* Fewer people make a small group. */
#define MIN_GROUP_PEOPLE 30

/* Neither of the middle two can be the benchmark, nor widen a gap unless it is surely behind. */
typedef enum GroupRole
{
	ROLE_NONE,     /* not compared */
	ROLE_EXCLUDED, /* under the user's own least size: it can keep a gap from passing, but not fail
	                  it */
	ROLE_SMALL,    /* counts in full if there are under two full groups */
	ROLE_FULL
} GroupRole;

typedef struct RateTable RateTable;

struct RateTable
{
	int count;
	Rate *rates;
	GroupRole *roles;          /* ROLE_NONE for an undefined rate */
	double min_benchmark_rows; /* in a rate's denominator, if any full group has so many */
	bool has_reference;
	int reference;     /* NO_GROUP if it is missing */
	bool is_two_sided; /* a rate above the benchmark's is as bad as one below */
	double confidence;
	int families; /* the good ends hold jointly for so many tables */

	/* Sets each group's rate beside that of `other`. NULL takes both from `rates`. */
	void (*pair_with)(const RateTable *table, int other, RatePair *pairs);
	const void *context;
};

typedef struct Standing
{
	RatePair rates; /* the group's and the benchmark's */
	Parity parity[FORM_COUNT];
} Standing;

typedef struct Standings
{
	const RateTable *table;
	int benchmark;        /* NO_GROUP if there is none, and then `groups` is NULL */
	GroupRole least_full; /* the least role that counts in full */
	Standing *groups;
} Standings;

/* With under two groups to compare, the numbers are NaN and the groups NO_GROUP. */
typedef struct Gap
{
	Parity parity;
	int lowest;
	int highest;
	RatePair rates; /* of those two */
} Gap;

extern void rate_table_pairs(const RateTable *table, int other, RatePair *pairs);
extern int rate_table_count(const RateTable *table, GroupRole least);

extern Standings standings_of(const RateTable *table);

/* Whether the group's parity is under `lowest_allowed`, and surely under that of equal rates. */
extern bool standing_is_behind(const Standings *standings, int group, GapForm form,
                               double lowest_allowed);

/* The worst of the groups that count in full, and of any others that are behind. */
extern Gap standings_gap(const Standings *standings, GapForm form, double lowest_allowed);

/* For two metrics that must both hold. A ratio of 0 to 0 leaves the other metric's. */
extern Gap gap_worse(const Gap *a, const Gap *b);

/* A difference as users see it: how far the lowest is behind. */
static inline Parity
gap_shown(Parity parity, GapForm form)
{
	return form == FORM_RATIO
	           ? parity
	           : (Parity) {-parity.value, {-parity.interval.high, -parity.interval.low}};
}

#endif
