#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "core/base/random.h"
#include "train/sample_draw.h"

static double
total_count(const DistinctRow *rows, int count)
{
	double total = 0;

	for (int i = 0; i < count; i++)
		total += (double) rows[i].count;
	return total;
}

/* Adds up to `wanted` people, at even steps through the copies of the rows. */
static void
draw_evenly(People *people, const DistinctRow *rows, int count, int wanted, Random *random)
{
	double total = total_count(rows, count);
	double offset = random_unit(random);
	double passed = 0;
	int row = 0;

	wanted = (int) Min(wanted, total);
	for (int i = 0; i < wanted && count > 0; i++)
	{
		CHECK_FOR_INTERRUPTS();
		while (passed + (double) rows[row].count <= (i + offset) * (total / wanted) &&
		       row < count - 1)
			passed += (double) rows[row++].count;
		people->rows[people->count++] = rows[row].slot->values;
	}
}

/* Common rows get their share of the table, and the rows with the lowest hashes the rest. */
static void
draw_from_too_many(People *people, const Sample *sample, DistinctRow *rows, int count, int wanted,
                   Random *random)
{
	const Sketch *sketch = sample_sketch(sample);
	DistinctRow common[MAX_COMMON_ROWS];
	int common_count = 0;
	int rare_count = 0;

	for (int i = 0; i < count; i++)
	{
		DistinctRow row = rows[i];
		int64 estimate = (int64) Min(sketch_estimate(sketch, row.hash), (uint64) sample->rows);

		CHECK_FOR_INTERRUPTS();
		if (estimate > sample->rows / COMMON_ONE_IN + 1 && common_count < MAX_COMMON_ROWS)
			common[common_count++] = (DistinctRow){row.hash, estimate, row.slot};
		else if (i < sample->capacity)
			rows[rare_count++] = row;
	}

	double share = Min(1, total_count(common, common_count) / (double) sample->rows);

	draw_evenly(people, common, common_count, (int) ceil(share * wanted), random);
	draw_evenly(people, rows, rare_count, wanted - people->count, random);
}

People
sample_draw(const Sample *sample, bool keeps_copies, SampleCounts *counts)
{
	DistinctRow *rows = WORK_ALLOC(DistinctRow, sample->used);
	int count = sample_distinct_rows(sample, rows);
	int wanted = (int) Min(sample->capacity, sample->rows);
	Random random = {sample->seed};
	People people = {.features = sample->features,
	                 .outcomes = sample->outcomes,
	                 .rows = WORK_ALLOC(const double *, wanted)};
	bool has_too_many = count > sample->capacity || sample->highest_hash != PG_UINT64_MAX;

	*counts = (SampleCounts){sample->rows, sample->skipped, 0,
	                         keeps_copies ? wanted < sample->rows : has_too_many};
	if (!keeps_copies)
		for (; people.count < Min(count, wanted); people.count++)
		{
			people.rows[people.count] = rows[people.count].slot->values;
			counts->copies += rows[people.count].count - 1;
		}
	else if (has_too_many)
		draw_from_too_many(&people, sample, rows, count, wanted, &random);
	else
		draw_evenly(&people, rows, count, wanted, &random);
	work_free(rows);
	random_shuffle(&random, people.rows, people.count);
	return people;
}

void
notice_copies(int64 copies)
{
	if (copies > 0)
		ereport(
		    NOTICE,
		    errmsg_plural("left out %lld copy of another row", "left out %lld copies of other rows",
		                  copies, (long long) copies),
		    errhint("If identical rows are different people, set the option copies_are_people."));
}
