#include "core/review/subgroups.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/work.h"

/* Most of them turn out to repeat another. */
#define CANDIDATES_PER_PLACE 50

typedef struct ListedRows
{
	size_t *rows; /* that are in a listed subgroup */
	size_t count;
	bool *is_listed;
} ListedRows;

static inline bool
has_row(const SubgroupSearch *search, const Subgroup *subgroup, size_t row)
{
	bool has = true;

	for (const Condition *condition = subgroup->conditions;
	     condition < subgroup->conditions + subgroup->depth; condition++)
		has &= (unsigned) (search->columns[condition->column].codes[row] - condition->first) <
		       (unsigned) (condition->end - condition->first);
	return has;
}

static inline WeightedCount
row_count(const SubgroupSearch *search, size_t row)
{
	return search->weights ? search->weights[row] : (WeightedCount){1, 1, 1};
}

static bool
is_new(const SubgroupSearch *search, const ListedRows *listed, const Subgroup *subgroup,
       double overall)
{
	Rate rest = subgroup->rate;

	work_check_interrupts();
	for (size_t i = 0; i < listed->count; i++)
	{
		size_t row = listed->rows[i];
		double weight = has_row(search, subgroup, row) * row_count(search, row).weight;

		rest.whole -= weight;
		rest.part -= weight * search->is_bad[row];
	}
	return rest.whole > subgroup->rate.whole / 2 &&
	       rate_value(rest) - overall > (rate_value(subgroup->rate) - overall) / 2;
}

static void
list_rows(const SubgroupSearch *search, ListedRows *listed, const Subgroup *subgroup)
{
	listed->count = 0;
	for (size_t row = 0; row < search->rows; row++)
	{
		listed->is_listed[row] |= has_row(search, subgroup, row);
		listed->rows[listed->count] = row;
		listed->count += listed->is_listed[row];
	}
}

static Rate
overall_rate(const SubgroupSearch *search)
{
	WeightedCount sides[2] = {};

	for (size_t row = 0; row < search->rows; row++)
	{
		WeightedCount count = row_count(search, row);

		weighted_add(&sides[search->is_bad[row]], &count);
	}
	return rate_of(&sides[true], &sides[false]);
}

int
find_subgroups(const SubgroupSearch *search, Subgroup **found, Rate *overall)
{
	*overall = overall_rate(search);
	if (!rate_is_defined(*overall))
		return 0;

	int candidates =
	    scan_subgroups(search, rate_value(*overall), CANDIDATES_PER_PLACE * search->top, found);
	ListedRows listed = {WORK_ALLOC(size_t, search->rows), 0, WORK_ALLOC(bool, search->rows)};
	int count = 0;

	for (Subgroup *subgroup = *found; subgroup < *found + candidates; subgroup++)
	{
		double trials = subgroup->rate.trials;

		work_check_interrupts();
		subgroup->interval = clopper_pearson_interval(fmin(rate_value(subgroup->rate), 1) * trials,
		                                              trials, subgroup->confidence);
		subgroup->rank = fmax(subgroup->interval.low, 0);
	}
	qsort(*found, candidates, sizeof(Subgroup), compare_subgroups);
	for (int i = 0; i < candidates && count < search->top; i++)
		if (is_new(search, &listed, &(*found)[i], rate_value(*overall)))
		{
			(*found)[count] = (*found)[i];
			list_rows(search, &listed, &(*found)[count++]);
		}
	work_free(listed.rows);
	work_free(listed.is_listed);
	return count;
}
