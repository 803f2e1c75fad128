#include <math.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/envy/envy.h"

/* Integers that order as the doubles do, since only their minimum and maximum vectorise. */
CPU_INLINE int64_t
flip_negative(int64_t bits)
{
	return bits ^ ((bits >> 63) & INT64_MAX);
}

CPU_INLINE int64_t
to_bits(double value)
{
	int64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

CPU_INLINE double
from_bits(int64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* Less 1, a distance of 0 becomes the largest number, and drops out of a minimum. */
CPU_INLINE uint64_t
finer(uint64_t finest, double distance)
{
	uint64_t step = (uint64_t) to_bits(fabs(distance)) - 1;

	return step < finest ? step : finest;
}

CPU_INLINE void
find_slack_body(const double *utility, int outcomes, double *slack)
{
	int64_t highest = INT64_MIN;
	int64_t largest = 0;
	uint64_t finest = UINT64_MAX;

	for (int y = 0; y < outcomes; y++)
	{
		int64_t rank = flip_negative(to_bits(utility[y]));
		int64_t size = to_bits(fabs(utility[y]));

		highest = rank > highest ? rank : highest;
		largest = size > largest ? size : largest;
	}

	double best = from_bits(flip_negative(highest));

	for (int y = 0; y < outcomes; y++)
		finest = finer(finer(finest, utility[y]), best - utility[y]);

	double usual = ENVY_SLACK * from_bits(largest);
	double most = SLACK_PER_STEP * from_bits((int64_t) (finest + 1));

	*slack = usual < most ? usual : most;
}

static void find_slack(const double *utility, int outcomes, double *slack);
CPU_DISPATCH(find_slack, (const double *utility, int outcomes, double *slack),
             (utility, outcomes, slack))

double
utility_slack(const double *utility, int outcomes)
{
	double slack;

	find_slack(utility, outcomes, &slack);
	return slack;
}
