#include "core/base/sort.h"

#include <string.h>

#include "core/base/work.h"

#define DIGITS 8
#define RADIX 256

/* One byte of an integer that is in the same order as the number. */
static inline int
digit_of(double number, int digit)
{
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	bits = bits >> 63 ? -bits : bits | UINT64_C(1) << 63;
	return (int) ((bits >> (8 * digit)) % RADIX);
}

void
sort_numbers(double *numbers, size_t count)
{
	size_t starts[DIGITS][RADIX] = {};
	double *spare = WORK_ALLOC(double, count);
	double *from = numbers;
	double *to = spare;

	for (size_t i = 0; i < count; i++)
		for (int digit = 0; digit < DIGITS; digit++)
			starts[digit][digit_of(numbers[i], digit)]++;
	for (int digit = 0; digit < DIGITS && count > 0; digit++)
	{
		size_t *start = starts[digit];
		double *sorted = to;

		work_check_interrupts();
		if (start[digit_of(from[0], digit)] == count)
			continue;
		for (size_t value = 0, passed = 0; value < RADIX; value++)
		{
			passed += start[value];
			start[value] = passed - start[value];
		}
		for (size_t i = 0; i < count; i++)
			to[start[digit_of(from[i], digit)]++] = from[i];
		to = from;
		from = sorted;
	}
	memmove(numbers, from, count * sizeof(double));
	work_free(spare);
}

size_t
sort_distinct(double *numbers, size_t count)
{
	size_t kept = 0;

	sort_numbers(numbers, count);
	for (size_t i = 0; i < count; i++)
		if (kept == 0 || numbers[i] != numbers[kept - 1])
			numbers[kept++] = numbers[i];
	return kept;
}
