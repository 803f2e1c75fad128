/* Sorting numbers in linear time, with checks for interrupts. */
#ifndef ENVYFREE_CORE_BASE_SORT_H
#define ENVYFREE_CORE_BASE_SORT_H

#include <stddef.h>

/* None may be NaN. */
extern void sort_numbers(double *numbers, size_t count);

/* Sorts them and drops the repeats. Returns how many are left. */
extern size_t sort_distinct(double *numbers, size_t count);

/* How many of the sorted numbers are under `value`. It has no branch that depends on them. */
static inline int
count_below(const double *sorted, int count, double value)
{
	const double *at = sorted;

	for (; count > 1; count -= count / 2)
		at += (at[count / 2 - 1] < value) * (size_t) (count / 2);
	return (int) (at - sorted) + (count == 1 && *at < value);
}

#endif
