#include "core/groups/parity.h"

#include <math.h>

/* The root of a quadratic, in the form that does not cancel. */
static double
lowest_ratio(double own, double own_low, double other, double other_high)
{
	double own_term = own_low * (2 * own - own_low);
	double other_term = other_high * (2 * other - other_high);
	double product = own * other;

	return own_term > 0
	           ? own_term / (product + sqrt(fmax(0, product * product - own_term * other_term)))
	           : 0;
}

Range
parity_interval(GapForm form, double own, Range own_interval, double other, Range other_interval)
{
	if (isnan(own) || isnan(other))
		return (Range){NAN, NAN};
	if (form == FORM_RATIO)
		return (Range){lowest_ratio(own, own_interval.low, other, other_interval.high),
		               1 / lowest_ratio(other, other_interval.low, own, own_interval.high)};
	return (Range){own - other - hypot(own - own_interval.low, other_interval.high - other),
	               own - other + hypot(own_interval.high - own, other - other_interval.low)};
}
