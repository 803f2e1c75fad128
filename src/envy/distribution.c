#include "postgres.h"

#include <math.h>

#include "core/base/work.h"
#include "core/envy/person.h"
#include "envy/distribution.h"

/* Few people can widen the range once it has been tried on a few, so rounds start small. */
#define FIRST_ROUND 128

/* Of a bin's width. A bin includes its upper edge, however that rounds. */
#define EDGE_SLACK 1e-9

static void
widen_range(Range *range, Walk *candidates)
{
	candidates->by_person = WORK_ALLOC(PersonEnvy, candidates->people);
	walk_run(candidates);
	for (int64 i = 0; i < candidates->people; i++)
	{
		range->low = Min(range->low, candidates->by_person[i].min);
		range->high = Max(range->high, candidates->by_person[i].max);
	}
	work_free(candidates->by_person);
	candidates->people = 0;
}

static Range
find_range(Population *population, const Lotteries *lotteries)
{
	size_t size = person_size(population->outcomes);
	double *persons = work_alloc(population->persons.capacity, 1);
	Walk candidates = {.kind = WALK_EXTREMES, .lotteries = *lotteries, .persons = persons};
	Walk everyone = {};
	Range range = {0, 0};
	int64 round = FIRST_ROUND;

	population_rewind(population);
	while (population_next_people(population, &everyone))
	{
		for (int64 i = 0; i < everyone.people; i++)
		{
			const double *person = everyone.persons + i * size;
			Range reach = person_reach(person, population->outcomes);

			if (reach.low >= range.low && reach.high <= range.high)
				continue;
			memcpy(persons + candidates.people * size, person, size * sizeof(double));
			if (++candidates.people == round)
			{
				widen_range(&range, &candidates);
				round *= 2;
			}
		}
		widen_range(&range, &candidates);
	}
	work_free(persons);
	return range;
}

/* The walk also pairs each person with themselves, and counts a block's unused lanes. */
static void
remove_non_pairs(EnvyBin *histogram, const Walk *walk)
{
	int outcomes = walk->lotteries.outcomes;

	for (int64 i = 0; i < walk->people; i++)
	{
		double slack = person_slack(walk->persons + i * person_size(outcomes), outcomes);
		double place = bins_origin(&walk->bins, slack);

		histogram[(int) Min(Max(place, 0), walk->bins.count - 1)].pairs--;
	}
	histogram[0].pairs -= (WALK_BLOCK - 1 - (walk->people - 1) % WALK_BLOCK) * walk->population;
}

static void
count_pairs(EnvyBin *histogram, Population *population, const Lotteries *lotteries, Bins bins)
{
	Walk walk = {.kind = WALK_HISTOGRAM,
	             .lotteries = *lotteries,
	             .bins = bins,
	             .cells = WORK_ALLOC(int64_t, bins_cell_count(&bins))};

	population_rewind(population);
	while (population_next_people(population, &walk))
	{
		walk_run(&walk);
		remove_non_pairs(histogram, &walk);
	}
	for (int bin = 0; bin < bins.count; bin++)
		histogram[bin].pairs += bins_pairs(&bins, walk.cells, bin);
}

/* Weighing the two ends keeps them exact, and gives round edges between round ends. */
static double
edge(Range range, int number, int count)
{
	if (number == 0 || number == count)
		return number == 0 ? range.low : range.high;
	return (range.low * (count - number) + range.high * number) / count;
}

/* These two return the range. If it has no width, they count nothing. */
static Range
count_all_pairs(EnvyBin *histogram, Population *population, int count)
{
	Lotteries lotteries = lotteries_pack(population->table, NULL);
	Range range = find_range(population, &lotteries);
	double per_unit = count / (range.high - range.low);

	if (isfinite(per_unit))
		count_pairs(histogram, population, &lotteries, (Bins){count, range.low, per_unit});
	lotteries_free(&lotteries);
	return range;
}

static Range
count_sampled_pairs(EnvyBin *histogram, const Population *population, int count)
{
	double *envies;
	size_t pairs = sampled_envies(&population->sampled, sampled_pairs(1), &envies);
	Range range = {0, 0};

	for (size_t i = 0; i < pairs; i++)
		range = (Range){Min(range.low, envies[i]), Max(range.high, envies[i])};

	double per_unit = count / (range.high - range.low);

	for (size_t i = 0; i < pairs && isfinite(per_unit); i++)
		histogram[(int) Min(Max(ceil((envies[i] - range.low) * per_unit - EDGE_SLACK) - 1, 0),
		                    count - 1)]
		    .pairs++;
	work_free(envies);
	return range;
}

EnvyBin *
envy_histogram(Population *population, int *count)
{
	EnvyBin *histogram = WORK_ALLOC(EnvyBin, *count);
	int64 pairs = 0;
	int64 so_far = 0;

	if (population->people < 2)
	{
		*count = 0;
		return histogram;
	}

	Range range = population->samples ? count_sampled_pairs(histogram, population, *count)
	                                  : count_all_pairs(histogram, population, *count);

	for (int i = 0; i < *count; i++)
		pairs += histogram[i].pairs;
	if (pairs == 0)
	{
		*count = 1;
		histogram[0].pairs = pairs = (int64) envy_pair_count(population->people);
	}
	for (int i = 0; i < *count; i++)
	{
		so_far += histogram[i].pairs;
		histogram[i].low = edge(range, i, *count);
		histogram[i].high = edge(range, i + 1, *count);
		histogram[i].cumulative_share = (double) so_far / (double) pairs;
	}
	return histogram;
}
