#include "core/groups/pooling.h"

static void
add_reweighted(WeightedCount sides[2], Rate rate, double weight)
{
	double value = rate_value(rate);

	weighted_add(&sides[0], &(WeightedCount){rate.part_rows, weight * value, weight / rate.trials});
	weighted_add(&sides[1], &(WeightedCount){rate.rows - rate.part_rows, weight * (1 - value),
	                                         weight / rate.trials});
}

void
pooled_add(PooledPair *pooled, RatePair stratum)
{
	if (!rate_is_defined(stratum.own) || !rate_is_defined(stratum.other))
		return;

	double weight =
	    stratum.own.whole * (stratum.other.whole / (stratum.own.whole + stratum.other.whole));

	add_reweighted(pooled->own, stratum.own, weight);
	add_reweighted(pooled->other, stratum.other, weight);
}

RatePair
pooled_rates(const PooledPair *pooled)
{
	return (RatePair){rate_of(&pooled->own[0], &pooled->own[1]),
	                  rate_of(&pooled->other[0], &pooled->other[1])};
}
