/* When an envy audit turns to a sample, and the samples of a source's people. */
#ifndef ENVYFREE_ENVY_SAMPLING_H
#define ENVYFREE_ENVY_SAMPLING_H

#include "nodes/pg_list.h"

#include "core/envy/estimate.h"
#include "core/envy/lottery_table.h"

/* Of envyfree.max_memory, for one sample or for those of all groups. */
#define SAMPLE_MEMORY_SHARE 0.1

/* What an exact count needs for these distinct lotteries, beside their table. */
static inline double
walk_memory(int outcomes, int64_t lotteries)
{
	return (double) lotteries * (double) person_size(outcomes) * sizeof(double);
}

/* The pairs that one of `shares` estimates may compare. */
extern double sampled_pairs(double shares);

extern void notice_estimate(int64 people);

/* Deals out a table's lotteries, one for each holder. Start from {table}. */
typedef struct LotteryDealer
{
	const LotteryTable *table;
	int entry;
	int64_t dealt;
} LotteryDealer;

/*
 * For people who were kept without a link to their own lottery. A rate over pairs depends only on
 * which people and which lotteries there are, but for the pairs of a person with themselves.
 */
extern const double *deal_lottery(LotteryDealer *dealer);

typedef struct PeopleSamples
{
	MemoryContext memory;
	Reservoir *everyone;
	List *by_combination; /* a Reservoir for each combination of groups so far */
} PeopleSamples;

extern PeopleSamples *samples_begin(int outcomes);

/* `combination` is -1 without groups. */
extern void samples_add(PeopleSamples *samples, int combination, const double *person,
                        const double *lottery);

/* For each group. `group_of` has each combination's. */
extern SampledPeople *samples_of_groups(PeopleSamples *samples, const int *group_of, int groups);

#endif
