#include "postgres.h"

#include "port/pg_bitutils.h"

#include "core/base/work.h"
#include "envy/sampling.h"
#include "pg/settings.h"

#define MAX_SAMPLED_PAIRS 2e7

/* So many groups get a full sample each. More of them share that room. */
#define FULL_SAMPLES 4

double
sampled_pairs(double shares)
{
	return fmin(max_comparisons, MAX_SAMPLED_PAIRS) / shares;
}

void
notice_estimate(int64 people)
{
	ereport(
	    NOTICE, errmsg("estimated the envy of %lld people from a sample", (long long) people),
	    errhint("An exact count needs more than envyfree.max_comparisons or envyfree.max_memory."));
}

const double *
deal_lottery(LotteryDealer *dealer)
{
	if (dealer->dealt++ == lottery_table_entry(dealer->table, dealer->entry)->holders)
		*dealer = (LotteryDealer){dealer->table, dealer->entry + 1, 1};
	return lottery_table_entry(dealer->table, dealer->entry)->probabilities;
}

static int
capacity_for(int outcomes, int groups)
{
	return reservoir_capacity(outcomes, SAMPLE_MEMORY_SHARE * max_memory_bytes() / groups,
	                          MAX_SAMPLED_PEOPLE * FULL_SAMPLES / Max(groups, FULL_SAMPLES));
}

static Reservoir *
new_reservoir(int outcomes, int capacity, uint64 seed)
{
	Reservoir *reservoir = work_alloc(reservoir_size(outcomes, capacity), 1);

	reservoir_init(reservoir, outcomes, capacity, seed);
	return reservoir;
}

PeopleSamples *
samples_begin(int outcomes)
{
	PeopleSamples *samples = WORK_ALLOC(PeopleSamples, 1);

	*samples = (PeopleSamples){CurrentMemoryContext,
	                           new_reservoir(outcomes, capacity_for(outcomes, 1), 0)};
	return samples;
}

/* Room is shared out for a power of two of groups, so that samples seldom have to shrink. */
static void
add_combination(PeopleSamples *samples)
{
	MemoryContext caller = MemoryContextSwitchTo(samples->memory);
	int outcomes = samples->everyone->outcomes;
	int count = list_length(samples->by_combination) + 1;
	int capacity = capacity_for(outcomes, (int) pg_nextpower2_32(count));
	ListCell *cell;

	foreach (cell, samples->by_combination)
		if (((Reservoir *) lfirst(cell))->capacity > capacity)
		{
			reservoir_shrink(lfirst(cell), capacity);
			lfirst(cell) = work_resize(lfirst(cell), reservoir_size(outcomes, capacity), 1);
		}
	samples->by_combination =
	    lappend(samples->by_combination, new_reservoir(outcomes, capacity, count));
	MemoryContextSwitchTo(caller);
}

void
samples_add(PeopleSamples *samples, int combination, const double *person, const double *lottery)
{
	reservoir_add(samples->everyone, person, lottery);
	while (combination >= list_length(samples->by_combination))
		add_combination(samples);
	if (combination >= 0)
		reservoir_add(list_nth(samples->by_combination, combination), person, lottery);
}

SampledPeople *
samples_of_groups(PeopleSamples *samples, const int *group_of, int groups)
{
	Reservoir **merged = WORK_ALLOC(Reservoir *, groups);
	SampledPeople *people = WORK_ALLOC(SampledPeople, groups);
	ListCell *cell;

	foreach (cell, samples->by_combination)
	{
		Reservoir **own = &merged[group_of[foreach_current_index(cell)]];

		if (*own)
			reservoir_merge(*own, lfirst(cell));
		else
			*own = lfirst(cell);
	}
	for (int i = 0; i < groups; i++)
		people[i] =
		    merged[i] ? reservoir_people(merged[i]) : (SampledPeople){samples->everyone->outcomes};
	return people;
}
