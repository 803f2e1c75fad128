/* Each envier group is walked against the distinct lotteries once, whoever holds them. */
#include "postgres.h"

#include <math.h>

#include "core/base/work.h"
#include "core/envy/net.h"
#include "envy/between_groups.h"

typedef struct PairSums
{
	int64 envious_pairs;
	double envy;
} PairSums;

/* So many members of a group hold one lottery. */
typedef struct Holding
{
	int group;
	int64 holders;
} Holding;

/* Groups go by their numbers here. */
typedef struct GroupEnvySums
{
	Population *population;
	int groups;
	int outcomes;
	Holding *holdings;
	int64 *first_holding; /* of each lottery, and then the end */
	PairSums *sums;       /* envier by envied */
	NetEnvy net;
} GroupEnvySums;

/* Sorts the people's groups by lottery, then counts each lottery's run. */
static void
find_holdings(GroupEnvySums *totals)
{
	Population *population = totals->population;
	int lotteries = population->table->count;
	int64 *next = WORK_ALLOC(int64, lotteries + 1);
	int16 *groups = WORK_ALLOC(int16, population->people);
	int64 *place = WORK_ALLOC(int64, totals->groups); /* of each group's latest holding, plus 1 */
	int64 count = 0;
	int64 person = 0;

	for (int i = 0; i < lotteries; i++)
		next[i + 1] = next[i] + lottery_table_entry(population->table, i)->holders;
	population_rewind(population);
	for (const PersonTag *tag; (tag = population_next_tag(population));)
		groups[next[tag->lottery]++] = (int16) population->group_of[tag->combination];

	totals->holdings =
	    WORK_ALLOC(Holding, Min(population->people, (int64) lotteries * totals->groups));
	totals->first_holding = WORK_ALLOC(int64, lotteries + 1);
	for (int i = 0; i < lotteries; i++)
	{
		for (; person < next[i]; person++)
		{
			int group = groups[person];

			work_check_interrupts();
			if (place[group] <= totals->first_holding[i])
			{
				totals->holdings[count].group = group;
				place[group] = ++count;
			}
			totals->holdings[place[group] - 1].holders++;
		}
		totals->first_holding[i + 1] = count;
	}
	work_free(groups);
	work_free(next);
}

static void
visit_holdings(GroupEnvySums *totals, void (*visit)(NetEnvy *, int, const double *, double))
{
	const LotteryTable *table = totals->population->table;

	for (int i = 0; i < table->count; i++)
		for (int64 h = totals->first_holding[i]; h < totals->first_holding[i + 1]; h++)
		{
			work_check_interrupts();
			visit(&totals->net, totals->holdings[h].group,
			      lottery_table_entry(table, i)->probabilities,
			      (double) totals->holdings[h].holders);
		}
}

/* The variance of net envy is around its means, so it takes a pass of its own. */
static void
vary_people(GroupEnvySums *totals)
{
	Population *population = totals->population;
	Walk walk = {0};

	population_rewind(population);
	while (population_next_people(population, &walk))
		for (int64 i = 0; i < walk.people; i++)
		{
			const PersonTag *tag = population_next_tag(population);

			work_check_interrupts();
			net_envy_vary_person(
			    &totals->net, population->group_of[tag->combination],
			    walk.persons + i * person_size(totals->outcomes),
			    lottery_table_entry(population->table, tag->lottery)->probabilities);
		}
}

/* Copies the walk's people to `sorted` group by group, and sets `ends` to where each ends. */
static void
sort_by_group(GroupEnvySums *totals, const Walk *walk, double *sorted, int64 *ends)
{
	size_t size = person_size(totals->outcomes);
	int16 *groups = WORK_ALLOC(int16, walk->people);

	memset(ends, 0, (totals->groups + 1) * sizeof(int64));
	for (int64 i = 0; i < walk->people; i++)
	{
		groups[i] =
		    (int16)
		        totals->population->group_of[population_next_tag(totals->population)->combination];
		ends[groups[i] + 1]++;
	}
	for (int group = 0; group < totals->groups; group++)
		ends[group + 1] += ends[group];
	for (int64 i = 0; i < walk->people; i++)
	{
		work_check_interrupts();
		net_envy_sum_person(&totals->net, groups[i], walk->persons + i * size);
		memcpy(sorted + ends[groups[i]]++ * size, walk->persons + i * size, size * sizeof(double));
	}
	work_free(groups);
}

static void
walk_group(GroupEnvySums *totals, int envier, const Walk *walk)
{
	PairSums *sums = totals->sums + envier * totals->groups;

	memset(walk->by_lottery, 0, walk->lotteries.count * sizeof(LotteryEnvy));
	walk_run(walk);
	for (int i = 0; i < totals->population->table->count; i++)
		for (int64 h = totals->first_holding[i]; h < totals->first_holding[i + 1]; h++)
		{
			Holding holding = totals->holdings[h];

			sums[holding.group].envious_pairs +=
			    (int64) walk->by_lottery[i].enviers * holding.holders;
			sums[holding.group].envy += walk->by_lottery[i].sum * (double) holding.holders;
		}
}

static void
walk_groups(GroupEnvySums *totals, double tolerance)
{
	Population *population = totals->population;
	int64 *ends = WORK_ALLOC(int64, totals->groups + 1);
	double *sorted = work_alloc(population->persons.capacity, 1);
	Walk walk = {.kind = WALK_BY_LOTTERY,
	             .lotteries = lotteries_pack(population->table, NULL),
	             .tolerance = tolerance};

	walk.by_lottery = WORK_ALLOC(LotteryEnvy, walk.lotteries.count);
	population_rewind(population);
	while (population_next_people(population, &walk))
	{
		sort_by_group(totals, &walk, sorted, ends);
		walk.persons = sorted;
		for (int group = 0; group < totals->groups; group++)
		{
			int64 first = group > 0 ? ends[group - 1] : 0;
			Walk members = walk_of_people(&walk, first, ends[group] - first);

			if (members.people > 0)
				walk_group(totals, group, &members);
		}
	}
	work_free(sorted);
	lotteries_free(&walk.lotteries);
}

static GroupEnvy
summarise(const GroupEnvySums *totals, const EnvyGroup *envier, const EnvyGroup *envied,
          double confidence)
{
	PairSums sums = totals->sums[envier->number * totals->groups + envied->number];
	int64 pairs = envier->people * (envied->people - (envier == envied));
	double per_pair = pairs > 0 ? (double) pairs : NAN;
	double trials = envier == envied ? envy_trials(envier->people)
	                                 : (double) Min(envier->people, envied->people);
	GroupEnvy envy = {.envier = envier,
	                  .envied = envied,
	                  .pairs = pairs,
	                  .trials = trials,
	                  .envious_pairs = sums.envious_pairs,
	                  .rate = (double) sums.envious_pairs / per_pair,
	                  .mean = sums.envy / per_pair,
	                  .net = net_envy_mean(&totals->net, envier->number, envied->number)};

	envy.rate_interval = binomial_interval(envy.rate, trials, confidence);
	envy.net_interval = net_envy_interval(&totals->net, envier->number, envied->number, confidence);
	return envy;
}

GroupEnvy *
envy_between_groups(Population *population, double tolerance, double confidence, int *groups)
{
	int count = population->group_count;
	size_t cells = (size_t) count * count;
	GroupEnvy *table = WORK_ALLOC(GroupEnvy, cells);
	GroupEnvySums totals = {.population = population,
	                        .groups = count,
	                        .outcomes = population->outcomes,
	                        .sums = WORK_ALLOC(PairSums, cells),
	                        .net = net_envy_new(count, population->outcomes)};

	*groups = count;
	if (population->people > 0)
	{
		find_holdings(&totals);
		walk_groups(&totals, tolerance);
		visit_holdings(&totals, net_envy_sum_lottery);
		net_envy_find_means(&totals.net);
		visit_holdings(&totals, net_envy_vary_lottery);
		vary_people(&totals);
	}
	for (size_t i = 0; i < cells; i++)
	{
		work_check_interrupts();
		table[i] = summarise(&totals, &population->groups[i / count],
		                     &population->groups[i % count], confidence);
	}
	return table;
}
