#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/base/work.h"
#include "core/envy/person.h"
#include "envy/top_pairs.h"

#define FIRST_CAPACITY 256

typedef struct TopPairs
{
	const Ids *ids;
	int64 top;
	EnviedLottery *envied;
	int64 count;
	int64 capacity;
	int64 count_after_pruning;
	MemoryContext id_memory;
	bool has_cutoff;
	EnviedLottery cutoff; /* the pairs up to this entry already fill the top */

	/* People who may make the top wait here until they fill a block. */
	Walk waiting;
	double *waiting_persons;
	Datum waiting_ids[WALK_BLOCK];
} TopPairs;

/* Worst first, and then by the envier's id. */
static inline int
compare_worst_first(const EnviedLottery *a, const EnviedLottery *b, const TopPairs *top_pairs)
{
	if (a->envy != b->envy)
		return a->envy > b->envy ? -1 : 1;
	return ids_compare(top_pairs->ids, a->envier, b->envier);
}

#define ST_SORT sort_worst_first
#define ST_ELEMENT_TYPE EnviedLottery
#define ST_COMPARE_ARG_TYPE TopPairs
#define ST_COMPARE compare_worst_first
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
may_make_top(const TopPairs *top_pairs, double envy, Datum envier)
{
	return !top_pairs->has_cutoff ||
	       compare_worst_first(&(EnviedLottery){envy, envier}, &top_pairs->cutoff, top_pairs) <= 0;
}

static MemoryContext
new_id_memory(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "enviers' ids", ALLOCSET_DEFAULT_SIZES);
}

static Datum
keep_id(const TopPairs *top_pairs, Datum id)
{
	MemoryContext caller = MemoryContextSwitchTo(top_pairs->id_memory);
	Datum copy = ids_copy(top_pairs->ids, id);

	MemoryContextSwitchTo(caller);
	return copy;
}

/*
 * Drops the entries that cannot make the top, and their ids. Call it only when no one is waiting.
 */
static void
prune(TopPairs *top_pairs)
{
	MemoryContext old_ids = top_pairs->id_memory;
	double pairs = 0;
	int64 kept = 0;

	sort_worst_first(top_pairs->envied, top_pairs->count, top_pairs);
	top_pairs->id_memory = new_id_memory();
	top_pairs->has_cutoff = false;
	for (; kept < top_pairs->count; kept++)
	{
		EnviedLottery *entry = &top_pairs->envied[kept];

		work_check_interrupts();
		if (!may_make_top(top_pairs, entry->envy, entry->envier))
			break;
		entry->envier = keep_id(top_pairs, entry->envier);
		pairs += top_pairs->waiting.lotteries.holders[entry->lottery];
		top_pairs->has_cutoff = pairs >= (double) top_pairs->top;
		top_pairs->cutoff = *entry;
	}
	top_pairs->count = top_pairs->count_after_pruning = kept;
	MemoryContextDelete(old_ids);
}

static void
add_envied(TopPairs *top_pairs, EnviedLottery entry)
{
	if (top_pairs->count == top_pairs->capacity)
	{
		top_pairs->capacity += top_pairs->capacity / 2;
		top_pairs->envied =
		    work_resize(top_pairs->envied, top_pairs->capacity, sizeof(EnviedLottery));
	}
	top_pairs->envied[top_pairs->count++] = entry;
}

/* The same kernel that screened these people lists their envies, so the two agree to the bit. */
static void
list_waiting(TopPairs *top_pairs)
{
	Walk *walk = &top_pairs->waiting;
	int outcomes = walk->lotteries.outcomes;
	double floors[WALK_BLOCK];

	walk_run(walk);
	for (int i = 0; i < walk->people; i++)
		floors[i] = envy_threshold(
		    walk->tolerance, person_slack(walk->persons + i * person_size(outcomes), outcomes));
	for (int lottery = 0; lottery < walk->lotteries.count && walk->lotteries.holders[lottery] > 0;
	     lottery++)
	{
		work_check_interrupts();
		for (int i = 0; i < walk->people; i++)
		{
			double envy = walk->list[(size_t) lottery * WALK_BLOCK + i];

			if (may_make_top(top_pairs, envy, top_pairs->waiting_ids[i]) && envy > floors[i])
				add_envied(top_pairs, (EnviedLottery){envy, top_pairs->waiting_ids[i], lottery});
		}
	}
	walk->people = 0;
	if (top_pairs->top > 0 && top_pairs->count > 2 * top_pairs->count_after_pruning)
		prune(top_pairs);
}

/* The most envious go first, so that the cutoff rises at once, whatever the order of the rows. */
static void
screen_people(TopPairs *top_pairs, Population *population, const Walk *walk)
{
	size_t size = person_size(population->outcomes);
	/* Here `lottery` is the person's place in the walk. */
	EnviedLottery *people = WORK_ALLOC(EnviedLottery, walk->people);
	MemoryContext id_memory = new_id_memory();
	MemoryContext caller = MemoryContextSwitchTo(id_memory);
	int64 count = 0;

	for (int i = 0; i < walk->people; i++)
	{
		Datum id = population_next_tag(population)->id;

		work_check_interrupts();
		if (walk->by_person[i].envies > 0 && may_make_top(top_pairs, walk->by_person[i].max, id))
			people[count++] =
			    (EnviedLottery){walk->by_person[i].max, ids_copy(top_pairs->ids, id), i};
	}
	MemoryContextSwitchTo(caller);
	if (top_pairs->top > 0)
		sort_worst_first(people, count, top_pairs);
	for (int64 i = 0; i < count && may_make_top(top_pairs, people[i].envy, people[i].envier); i++)
	{
		int64 place = top_pairs->waiting.people;

		memcpy(top_pairs->waiting_persons + place * size, walk->persons + people[i].lottery * size,
		       size * sizeof(double));
		top_pairs->waiting_ids[place] = keep_id(top_pairs, people[i].envier);
		/* Without a cutoff everything is kept, so get one from the first person alone. */
		if (++top_pairs->waiting.people == WALK_BLOCK ||
		    (top_pairs->top > 0 && top_pairs->count == 0))
			list_waiting(top_pairs);
	}
	MemoryContextDelete(id_memory);
	work_free(people);
}

EnviedLottery *
find_top_pairs(Population *population, double tolerance, int64 top, int64 *count)
{
	Walk walk = {.kind = WALK_BY_PERSON,
	             .lotteries = lotteries_pack(population->table, NULL),
	             .tolerance = tolerance};
	TopPairs top_pairs = {.ids = population->ids,
	                      .top = top,
	                      .envied = WORK_ALLOC(EnviedLottery, FIRST_CAPACITY),
	                      .capacity = FIRST_CAPACITY,
	                      .id_memory = new_id_memory(),
	                      .waiting = walk,
	                      .waiting_persons =
	                          WORK_ALLOC(double, person_size(population->outcomes) * WALK_BLOCK)};

	top_pairs.waiting.kind = WALK_LIST;
	top_pairs.waiting.persons = top_pairs.waiting_persons;
	top_pairs.waiting.list = work_alloc(walk.lotteries.count, WALK_BLOCK * sizeof(double));
	population_rewind(population);
	while (population_next_people(population, &walk))
	{
		walk.by_person = WORK_ALLOC(PersonEnvy, walk.people);
		walk_run(&walk);
		screen_people(&top_pairs, population, &walk);
		work_free(walk.by_person);
	}
	list_waiting(&top_pairs);
	if (top > 0)
		prune(&top_pairs);
	work_free(top_pairs.waiting.list);
	lotteries_free(&walk.lotteries);
	*count = top_pairs.count;
	return top_pairs.envied;
}
