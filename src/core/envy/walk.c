#include "core/envy/walk.h"

#include <assert.h>
#include <string.h>

#include "core/base/work.h"
#include "core/envy/kernel.h"
#include "core/envy/person.h"

/* Lotteries are taken a second-level cache at a time, for this many people. */
#define CACHED_LOTTERY_BYTES (256 * 1024)
#define PEOPLE_PER_ROUND 1024

/* Their bins stay in the first-level cache until they are counted. */
#define LOTTERIES_PER_BINNING 64

Walk
walk_of_people(const Walk *walk, int64_t first, int64_t count)
{
	Walk part = *walk;

	part.people = count < walk->people - first ? count : walk->people - first;
	part.persons += first * person_size(walk->lotteries.outcomes);
	part.population = walk->population ? walk->population : walk->people;
	part.people_before += first;
	if (part.by_person)
		part.by_person += first;
	return part;
}

Walk
walk_of_lotteries(const Walk *walk, int first, int count)
{
	Walk part = *walk;

	part.lotteries = lotteries_slice(&walk->lotteries, first, count);
	part.first_lottery += first;
	if (part.by_lottery)
		part.by_lottery += first;
	if (part.list)
		part.list += (size_t) first * WALK_BLOCK;
	return part;
}

void
walk_show_progress(const Walk *walk, int64_t people_done)
{
	work_progress("counting pairs", (double) (walk->people_before + people_done),
	              (double) (walk->population ? walk->population : walk->people));
}

/* Turns people's rows into the kernel's columns. */
static void
fill_block(Block *block, const Walk *walk)
{
	int outcomes = walk->lotteries.outcomes;
	int last = outcomes - 1;
	bool dense = walk->lotteries.term_outcomes == NULL;

	if (walk->people < WALK_BLOCK)
		memset(block, 0, block_size(outcomes));
	for (int i = 0; i < walk->people; i++)
	{
		const double *person = walk->persons + i * person_size(outcomes);
		double slack = person_slack(person, outcomes);
		double base = dense ? person[last] : 0;

		for (int y = 0; y < last; y++)
			block->gains[y][i] = person[y] - base;
		block->gains[last][i] = person[last];
		block->threshold[i] = envy_threshold(walk->tolerance, slack);
		block->slack[i] = slack;
		block->origin[i] = bins_origin(&walk->bins, slack);
	}
}

static void
bin_block(Block *block, const Walk *walk)
{
	_Alignas(CACHE_LINE) int32_t found[LOTTERIES_PER_BINNING][WALK_BLOCK];

	block->found = found;
	for (int first = 0; first < walk->lotteries.count; first += LOTTERIES_PER_BINNING)
	{
		Walk some = walk_of_lotteries(walk, first, LOTTERIES_PER_BINNING);

		kernel_run(block, &some);
		bins_add(&walk->bins, walk->cells, *found, some.lotteries.holders, some.lotteries.count);
	}
	block->found = NULL;
}

static void
walk_block(Block *block, const Walk *walk)
{
	assert(walk->people <= WALK_BLOCK && walk->lotteries.count % LOTTERY_TILE == 0);
	assert((uintptr_t) block->gains % CACHE_LINE == 0);
	fill_block(block, walk);
	for (int i = 0; walk->by_person && i < walk->people; i++)
	{
		const PersonEnvy *so_far = &walk->by_person[i];

		block->envies[i] = so_far->envies;
		block->sum[i] = so_far->sum;
		block->max[i] = so_far->max;
		block->other[i] = so_far->min;
	}
	if (walk->kind == WALK_HISTOGRAM)
		bin_block(block, walk);
	else
		kernel_run(block, walk);
	for (int i = 0; walk->by_person && i < walk->people; i++)
	{
		PersonEnvy *envy = &walk->by_person[i];

		envy->envies = block->envies[i];
		envy->max = block->max[i] > block->slack[i] ? block->max[i] : 0;
		envy->sum = envy->max > 0 ? block->sum[i] : 0;
		envy->min = block->other[i];
		if (walk->kind == WALK_EXTREMES && envy->min >= -block->slack[i])
			envy->min = 0;
	}
}

void
walk_serial(const Walk *walk)
{
	char *memory = work_alloc(block_size(walk->lotteries.outcomes) + CACHE_LINE, 1);
	Block *block = (Block *) (memory + -(uintptr_t) memory % CACHE_LINE);
	int cached = lotteries_fitting(&walk->lotteries, CACHED_LOTTERY_BYTES, 0);

	for (int64_t first = 0; first < walk->people; first += PEOPLE_PER_ROUND)
	{
		Walk round = walk_of_people(walk, first, PEOPLE_PER_ROUND);

		for (int lottery = 0; lottery < walk->lotteries.count; lottery += cached)
		{
			Walk slice = walk_of_lotteries(&round, lottery, cached);

			work_check_interrupts();
			for (int64_t i = 0; i < slice.people; i += WALK_BLOCK)
			{
				Walk lanes = walk_of_people(&slice, i, WALK_BLOCK);

				walk_block(block, &lanes);
			}
		}
		if (round.people == PEOPLE_PER_ROUND)
			walk_show_progress(&round, round.people);
	}
	work_free(memory);
}
