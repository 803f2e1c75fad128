/* Each envier group is walked against the distinct lotteries once, whoever holds them. */
#include "postgres.h"

#include <math.h>

#include "core/base/work.h"
#include "core/envy/net.h"
#include "envy/between_groups.h"

typedef struct PairSums
{
	union
	{
		int64 envious_pairs;
		double sampled_rate;
	};
	double envy; /* the sum, or of a sample the mean */
} PairSums;

/* So many members of a group hold one lottery. */
typedef struct Holding
{
	int group;
	int64 holders;
} Holding;

/* Groups go by their numbers here. */
struct GroupEnvySums
{
	Population *population;
	int groups;
	int outcomes;
	Holding *holdings;
	int64 *first_holding; /* of each lottery, and then the end */
	PairSums *sums;       /* envier by envied */
	NetEnvy net;
	SampledPeople *sampled; /* of each group, or NULL */
};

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
	Walk walk = {};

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

static void
estimate_groups(GroupEnvySums *totals, double tolerance)
{
	Population *population = totals->population;
	int groups = totals->groups;
	const SampledPeople *sampled = totals->sampled =
	    samples_of_groups(population->samples, population->group_of, groups);

	for (int i = 0; i < groups * groups; i++)
	{
		EnvyFigures figures = estimate_envy(&sampled[i / groups], &sampled[i % groups], tolerance,
		                                    sampled_pairs(groups * groups));

		totals->sums[i] = (PairSums){.sampled_rate = figures.rate, .envy = figures.mean};
	}
	for (int pass = 0; pass < 2; pass++)
	{
		for (int group = 0; group < groups; group++)
			for (int i = 0; i < sampled[group].count; i++)
			{
				const double *person = sampled[group].persons[i];
				const double *lottery = sampled_lottery(person, totals->outcomes);

				work_check_interrupts();
				(pass == 0 ? net_envy_sum_lottery : net_envy_vary_lottery)(&totals->net, group,
				                                                           lottery, 1);
				if (pass == 0)
					net_envy_sum_person(&totals->net, group, person);
				else
					net_envy_vary_person(&totals->net, group, person, lottery);
			}
		if (pass == 0)
			net_envy_find_means(&totals->net);
	}
}

GroupEnvySums *
envy_between_groups(Population *population, double tolerance)
{
	GroupEnvySums *totals = WORK_ALLOC(GroupEnvySums, 1);
	int groups = population->group_count;

	*totals = (GroupEnvySums){.population = population,
	                          .groups = groups,
	                          .outcomes = population->outcomes,
	                          .sums = WORK_ALLOC(PairSums, (size_t) groups * groups),
	                          .net = net_envy_new(groups, population->outcomes)};
	if (population->samples)
		estimate_groups(totals, tolerance);
	else if (population->people > 0)
	{
		find_holdings(totals);
		walk_groups(totals, tolerance);
		visit_holdings(totals, net_envy_sum_lottery);
		net_envy_find_means(&totals->net);
		visit_holdings(totals, net_envy_vary_lottery);
		vary_people(totals);
	}
	return totals;
}

static int64
pairs_between(const GroupEnvySums *totals, int envier, int envied)
{
	const EnvyGroup *groups = totals->population->groups;

	return groups[envier].people * (groups[envied].people - (envier == envied));
}

double
group_envy_rate(const GroupEnvySums *totals, int envier, int envied)
{
	PairSums sums = totals->sums[envier * totals->groups + envied];

	return totals->sampled
	           ? sums.sampled_rate
	           : (double) sums.envious_pairs / (double) pairs_between(totals, envier, envied);
}

GroupEnvy
group_envy_of(const GroupEnvySums *totals, int envier, int envied, double confidence)
{
	const EnvyGroup *groups = totals->population->groups;
	const SampledPeople *sampled = totals->sampled;
	PairSums sums = totals->sums[envier * totals->groups + envied];
	int64 pairs = pairs_between(totals, envier, envied);
	int64 fewer = sampled ? Min(sampled[envier].count, sampled[envied].count)
	                      : Min(groups[envier].people, groups[envied].people);
	EnvyFigures figures = {!sampled, envier == envied ? envy_trials(fewer) : (double) fewer,
	                       group_envy_rate(totals, envier, envied),
	                       pairs == 0 ? NAN : sums.envy / (sampled ? 1 : (double) pairs), NAN};

	return (GroupEnvy){&groups[envier],
	                   &groups[envied],
	                   pairs,
	                   sums.envious_pairs,
	                   figures,
	                   binomial_interval(figures.rate, figures.trials, confidence),
	                   net_envy_mean(&totals->net, envier, envied),
	                   net_envy_interval(&totals->net, envier, envied, confidence)};
}
