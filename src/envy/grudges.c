#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/work.h"
#include "envy/grudges.h"
#include "envy/person.h"

#define FIRST_CAPACITY 256

typedef struct Search
{
	const Ids *ids;
	int64 top;
	Grudge *grudges;
	int64 count;
	int64 capacity;
	int64 count_after_pruning;
	MemoryContext id_memory;
	bool has_cutoff;
	Grudge cutoff; /* the pairs up to this grudge already fill the top */

	/* People who may make the top wait here until they fill a block. */
	Walk waiting;
	double *waiting_persons;
	Datum waiting_ids[WALK_BLOCK];
} Search;

/* Worst first, and then by the envier's id. */
static inline int
compare_grudges(const Grudge *a, const Grudge *b, const Search *search)
{
	if (a->envy != b->envy)
		return a->envy > b->envy ? -1 : 1;
	return ids_compare(search->ids, a->envier, b->envier);
}

#define ST_SORT sort_grudges
#define ST_ELEMENT_TYPE Grudge
#define ST_COMPARE_ARG_TYPE Search
#define ST_COMPARE compare_grudges
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
may_make_top(const Search *search, double envy, Datum envier)
{
	return !search->has_cutoff ||
	       compare_grudges(&(Grudge){envy, envier}, &search->cutoff, search) <= 0;
}

static MemoryContext
new_id_memory(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "enviers' ids", ALLOCSET_DEFAULT_SIZES);
}

static Datum
keep_id(const Search *search, Datum id)
{
	MemoryContext caller = MemoryContextSwitchTo(search->id_memory);
	Datum copy = ids_copy(search->ids, id);

	MemoryContextSwitchTo(caller);
	return copy;
}

/* Drops the grudges that cannot make the top, and their ids. No one may be waiting. */
static void
prune(Search *search)
{
	MemoryContext old_ids = search->id_memory;
	double pairs = 0;
	int64 kept = 0;

	sort_grudges(search->grudges, search->count, search);
	search->id_memory = new_id_memory();
	search->has_cutoff = false;
	for (; kept < search->count; kept++)
	{
		Grudge *grudge = &search->grudges[kept];

		work_check_interrupts();
		if (!may_make_top(search, grudge->envy, grudge->envier))
			break;
		grudge->envier = keep_id(search, grudge->envier);
		pairs += search->waiting.lotteries.holders[grudge->lottery];
		search->has_cutoff = pairs >= (double) search->top;
		search->cutoff = *grudge;
	}
	search->count = search->count_after_pruning = kept;
	MemoryContextDelete(old_ids);
}

static void
add_grudge(Search *search, Grudge grudge)
{
	if (search->count == search->capacity)
	{
		search->capacity += search->capacity / 2;
		search->grudges = work_resize(search->grudges, search->capacity, sizeof(Grudge));
	}
	search->grudges[search->count++] = grudge;
}

/* The same kernel that screened these people lists their envies, so the two agree to the bit. */
static void
list_waiting(Search *search)
{
	Walk *walk = &search->waiting;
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

			if (may_make_top(search, envy, search->waiting_ids[i]) && envy > floors[i])
				add_grudge(search, (Grudge){envy, search->waiting_ids[i], lottery});
		}
	}
	walk->people = 0;
	if (search->top > 0 && search->count > 2 * search->count_after_pruning)
		prune(search);
}

static void
screen_people(Search *search, Population *population, const Walk *walk)
{
	size_t size = person_size(population->outcomes);

	for (int64 i = 0; i < walk->people; i++)
	{
		Datum id = population_next_tag(population)->id;
		int64 place = search->waiting.people;

		if (walk->by_person[i].envies == 0 || !may_make_top(search, walk->by_person[i].max, id))
			continue;
		memcpy(search->waiting_persons + place * size, walk->persons + i * size,
		       size * sizeof(double));
		search->waiting_ids[place] = keep_id(search, id);
		/* Without a cutoff everything is kept, so get one from the first person alone. */
		if (++search->waiting.people == WALK_BLOCK || (search->top > 0 && search->count == 0))
			list_waiting(search);
	}
}

Grudge *
find_grudges(Population *population, double tolerance, int64 top, int64 *count)
{
	Walk walk = {.kind = WALK_BY_PERSON,
	             .lotteries = lotteries_pack(population->table, NULL),
	             .tolerance = tolerance};
	Search search = {.ids = population->ids,
	                 .top = top,
	                 .grudges = WORK_ALLOC(Grudge, FIRST_CAPACITY),
	                 .capacity = FIRST_CAPACITY,
	                 .id_memory = new_id_memory(),
	                 .waiting = walk,
	                 .waiting_persons =
	                     WORK_ALLOC(double, person_size(population->outcomes) * WALK_BLOCK)};

	search.waiting.kind = WALK_LIST;
	search.waiting.persons = search.waiting_persons;
	search.waiting.list = work_alloc(walk.lotteries.count, WALK_BLOCK * sizeof(double));
	population_rewind(population);
	while (population_next_people(population, &walk))
	{
		walk.by_person = WORK_ALLOC(PersonEnvy, walk.people);
		walk_run(&walk);
		screen_people(&search, population, &walk);
		work_free(walk.by_person);
	}
	list_waiting(&search);
	if (top > 0)
		prune(&search);
	work_free(search.waiting.list);
	lotteries_free(&walk.lotteries);
	*count = search.count;
	return search.grudges;
}
