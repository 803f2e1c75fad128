#include "core/boost/bins.h"

#include <float.h>
#include <math.h>

#include "core/base/sort.h"
#include "core/base/work.h"

/* Enough to place 255 quantiles. */
#define MAX_SORTED 20000
#define MIN_ROWS_IN_BIN 3

/* Values that are common take a bin each, and the others share the remaining bins evenly. */
static void
cut_into_bins(FeatureBins *bins, const double *sorted, int count)
{
	int distinct = count > 0;

	for (int i = 1; i < count; i++)
		distinct += sorted[i] != sorted[i - 1];
	bins->count = 1;
	for (int i = 1, start = 0; i < count && bins->count < MAX_BINS - 1; i++)
	{
		int free = MAX_BINS - bins->count;
		int wanted = distinct <= free ? MIN_ROWS_IN_BIN : (count - start) / free;
		double middle = sorted[i - 1] / 2 + sorted[i] / 2;

		if (sorted[i] == sorted[i - 1])
			continue;
		distinct--;
		if (i - start < wanted && sorted[i] != sorted[i + wanted < count ? i + wanted : count - 1])
			continue;
		bins->highest[bins->count++] =
		    middle < sorted[i] ? fmax(middle, sorted[i - 1]) : sorted[i - 1];
		start = i;
	}
	bins->highest[bins->count++] = DBL_MAX;
}

static void
find_bins(FeatureBins *bins, const People *people, int feature, double *values)
{
	int step = people->count / MAX_SORTED + 1;
	int count = 0;

	for (int i = 0; i < people->count; i += step)
	{
		values[count] = people->rows[i][feature];
		count += !isnan(values[count]);
	}
	sort_numbers(values, count);
	cut_into_bins(bins, values, count);
}

BinnedRows
bin_people(const People *people, const int *categories)
{
	BinnedRows rows = {people->count, people->features, 0,
	                   WORK_ALLOC(FeatureBins, people->features),
	                   work_alloc(people->count, people->features)};
	double *values = WORK_ALLOC(double, MAX_SORTED);

	for (int feature = 0; feature < rows.features; feature++)
	{
		FeatureBins *bins = &rows.of[feature];

		*bins = (FeatureBins){categories[feature] > 0, categories[feature] + 1, rows.total_bins};
		if (!bins->is_categorical)
			find_bins(bins, people, feature, values);
		rows.total_bins += bins->count;
	}
	for (int i = 0; i < people->count; i++)
	{
		work_check_interrupts();
		for (int feature = 0; feature < rows.features; feature++)
		{
			const FeatureBins *bins = &rows.of[feature];
			double value = people->rows[i][feature];

			if (!isnan(value))
				rows.bins[(size_t) i * rows.features + feature] =
				    1 + (bins->is_categorical
				             ? (int) value
				             : count_below(bins->highest + 1, bins->count - 2, value));
		}
	}
	work_free(values);
	return rows;
}
