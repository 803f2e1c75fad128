#include "core/stats/bands.h"

#include "core/base/work.h"

static size_t
run_end(const double *sorted, size_t count, size_t at)
{
	size_t end = at;

	while (end < count && sorted[end] == sorted[at])
		end++;
	return end;
}

/* The change of value that is nearest to an even share of what is left. */
static size_t
band_end(const double *sorted, size_t count, size_t start, int bands_left)
{
	size_t last = start + (count - start - 1) / bands_left;
	size_t after = run_end(sorted, count, last);
	size_t before = last;

	while (before > start && sorted[before - 1] == sorted[last])
		before--;
	return before > start && bands_left > 1 && last + 1 - before < after - last - 1 ? before
	                                                                                : after;
}

Bands
bands_of(double *numbers, size_t count, int most)
{
	Bands bands = {0, WORK_ALLOC(double, most), WORK_ALLOC(double, most)};
	int distinct = 0;

	sort_numbers(numbers, count);
	for (size_t at = 0; at < count && distinct <= most; at = run_end(numbers, count, at))
		distinct++;
	for (size_t start = 0, end; start < count; start = end)
	{
		work_check_interrupts();
		end = distinct <= most ? run_end(numbers, count, start)
		                       : band_end(numbers, count, start, most - bands.count);
		bands.lowest[bands.count] = numbers[start];
		bands.highest[bands.count++] = numbers[end - 1];
	}
	return bands;
}
