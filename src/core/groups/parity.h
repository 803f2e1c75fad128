/*
 * One rate against another, as a ratio or a difference.
 *
 * The interval is Newcombe's hybrid score interval, in Donner and Zou's form for a ratio: each
 * rate's variance is recovered from the end of its own interval that matters. So it has the exact
 * tails of binomial_interval() for small counts, and needs no search.
 */
#ifndef ENVYFREE_CORE_GROUPS_PARITY_H
#define ENVYFREE_CORE_GROUPS_PARITY_H

#include "core/groups/rates.h"

typedef enum GapForm
{
	FORM_RATIO,
	FORM_DIFFERENCE,
	FORM_COUNT
} GapForm;

/* A rate over, or minus, another. In both forms lower is worse for the first. */
typedef struct Parity
{
	double value;
	Range interval;
} Parity;

typedef struct RatePair
{
	Rate own;
	Rate other;
} RatePair;

/* The value for equal rates. */
static inline double
parity_even(GapForm form)
{
	return form == FORM_RATIO;
}

static inline double
parity_value(RatePair rates, GapForm form)
{
	return form == FORM_RATIO ? rate_ratio(rates.own, rates.other)
	                          : rate_difference(rates.own, rates.other);
}

static inline RatePair
pair_reversed(RatePair rates)
{
	return (RatePair) {rates.other, rates.own};
}

/* From the two values and their intervals. A ratio's upper end may be infinite. */
extern Range parity_interval(GapForm form, double own, Range own_interval, double other,
                             Range other_interval);

#endif
