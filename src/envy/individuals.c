#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "core/base/work.h"
#include "envy/individuals.h"

/* Lotteries are walked in the order of their first holders' ids, so a tie goes to the lowest id. */
typedef struct FirstHolders
{
	const Ids *ids;
	Datum *by_lottery;
	int *order; /* the lottery at each place in the walk */
	int *place; /* its inverse */
} FirstHolders;

#define ST_SORT sort_lotteries
#define ST_ELEMENT_TYPE int
#define ST_COMPARE_ARG_TYPE FirstHolders
#define ST_COMPARE(a, b, first)                                                                    \
	ids_compare((first)->ids, (first)->by_lottery[*(a)], (first)->by_lottery[*(b)])
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static FirstHolders
find_first_holders(Population *population)
{
	int count = population->table->count;
	int seen = 0;
	FirstHolders first = {population->ids, WORK_ALLOC(Datum, count), WORK_ALLOC(int, count),
	                      WORK_ALLOC(int, count)};

	population_rewind(population);
	for (const PersonTag *tag; (tag = population_next_tag(population));)
	{
		Datum *id = &first.by_lottery[tag->lottery];

		/* Lotteries are numbered as they are met. */
		if (tag->lottery == seen)
			first.order[seen++] = tag->lottery;
		else if (ids_compare(first.ids, tag->id, *id) < 0)
			ids_free(first.ids, *id);
		else
			continue;
		*id = ids_copy(first.ids, tag->id);
	}
	sort_lotteries(first.order, count, &first);
	for (int i = 0; i < count; i++)
		first.place[first.order[i]] = i;
	return first;
}

/* How often a person is envied is known only at the end, so the rest has to wait in `envies`. */
static void
walk_everyone(Population *population, Walk *walk, Spool *envies)
{
	population_rewind(population);
	while (population_next_people(population, walk))
	{
		size_t size = walk->people * sizeof(PersonEnvy);

		walk->by_person = memset(spool_append(envies, size), 0, size);
		walk_run(walk);
	}
}

void
write_individuals(ResultBuilder *result, Population *population, double tolerance)
{
	FirstHolders first = find_first_holders(population);
	Walk walk = {.kind = WALK_INDIVIDUALS,
	             .lotteries = lotteries_pack(population->table, first.order),
	             .tolerance = tolerance};
	text **holder_texts = WORK_ALLOC(text *, population->table->count);
	double others = population->people > 1 ? (double) (population->people - 1) : NAN;
	Spool envies;

	spool_begin(&envies);
	walk.by_lottery = WORK_ALLOC(LotteryEnvy, walk.lotteries.count);
	walk_everyone(population, &walk, &envies);

	population_rewind(population);
	spool_rewind(&envies);
	for (const PersonTag *tag; (tag = population_next_tag(population));)
	{
		const PersonEnvy *envy = spool_peek(&envies);
		int most_envied = first.order[(int) envy->most_envied];
		text *id = ids_to_text(first.ids, tag->id);

		if (!holder_texts[most_envied])
			holder_texts[most_envied] = ids_to_text(first.ids, first.by_lottery[most_envied]);
		result_add_pointer(result, id);
		result_add_float(result, tag->own_utility);
		result_add_integer(result, (int64) envy->envies);
		result_add_integer(result, (int64) walk.by_lottery[first.place[tag->lottery]].enviers);
		result_add_float(result, envy->sum / others);
		result_add_float(result, population->people > 1 ? envy->max : NAN);
		result_add_pointer(result, envy->max > 0 ? holder_texts[most_envied] : NULL);
		result_end_row(result);
		pfree(id);
		spool_skip(&envies, sizeof(PersonEnvy));
	}
	spool_end(&envies);
}
