#include "core/base/magnitude.h"

#include <stdint.h>
#include <string.h>

#include "core/base/cpu.h"

/* Without their signs doubles order as integers do, with infinity and NaN on top. */
CPU_INLINE void
find_magnitude_body(const double *values, int count, double *magnitude)
{
	int64_t largest = 0;

	for (int i = 0; i < count; i++)
	{
		int64_t bits;

		memcpy(&bits, &values[i], sizeof(bits));
		bits &= INT64_MAX;
		largest = bits > largest ? bits : largest;
	}
	memcpy(magnitude, &largest, sizeof(largest));
}

static void find_magnitude(const double *values, int count, double *magnitude);
CPU_DISPATCH(find_magnitude, (const double *values, int count, double *magnitude),
             (values, count, magnitude))

double
largest_magnitude(const double *values, int count)
{
	double magnitude;

	find_magnitude(values, count, &magnitude);
	return magnitude;
}
