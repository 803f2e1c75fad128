#include "groups/spread.h"

#include <float.h>
#include <math.h>

static const Gap undefined = {NAN, {NAN, NAN}, NAN, {NAN, NAN}, NO_GROUP, NO_GROUP, NAN, NAN};

static void
top_add(Top *top, int group, double value)
{
	if (value > top->first)
		*top = (Top){group, value, top->first};
	else
		top->second = fmax(top->second, value);
}

static double
top_without(const Top *top, int group)
{
	return top->group == group ? top->second : top->first;
}

Spread
spread_of(const Rate *rates, int count, double confidence, int families)
{
	Spread spread = {.rates = rates, .count = count, .lowest = NO_GROUP, .highest = NO_GROUP};

	for (int i = 0; i < count; i++)
		spread.defined += rate_is_defined(rates[i]);
	if (spread.defined == 0)
		return spread;

	/* Bonferroni's correction, which must not round up to certainty. */
	spread.confidence = 1 - fmax((1 - confidence) / spread.defined / families, DBL_EPSILON);
	for (int i = 0; i < count; i++)
	{
		if (!rate_is_defined(rates[i]))
			continue;

		Range interval = rate_interval(rates[i], spread.confidence);

		top_add(&spread.lows, i, interval.low);
		top_add(&spread.highs, i, interval.high);

		/* Among equal rates, these name two different groups. */
		if (spread.highest == NO_GROUP || rate_difference(rates[i], rates[spread.highest]) > 0)
			spread.highest = i;
		if (spread.lowest == NO_GROUP || rate_difference(rates[i], rates[spread.lowest]) <= 0)
			spread.lowest = i;
	}
	return spread;
}

Range
spread_impact_interval(const Spread *spread, int group)
{
	if (spread->defined < 2 ||
	    isnan(rate_ratio(spread->rates[group], spread->rates[spread->highest])))
		return undefined.ratio_interval;

	Range own = rate_interval(spread->rates[group], spread->confidence);

	return (Range){own.low / fmax(own.low, top_without(&spread->highs, group)),
	               own.high / fmax(own.high, top_without(&spread->lows, group))};
}

Gap
spread_gap(const Spread *spread)
{
	if (spread->defined < 2)
		return undefined;

	Rate lowest = spread->rates[spread->lowest];
	Rate highest = spread->rates[spread->highest];
	Gap gap = {.difference = rate_difference(highest, lowest),
	           .ratio = rate_ratio(lowest, highest),
	           .ratio_interval = undefined.ratio_interval,
	           .lowest = spread->lowest,
	           .highest = spread->highest,
	           .lowest_rate = rate_value(lowest),
	           .highest_rate = rate_value(highest)};

	for (int i = 0; i < spread->count; i++)
	{
		Range own = rate_interval(spread->rates[i], spread->confidence);
		Range impact = spread_impact_interval(spread, i);
		Range *difference = &gap.difference_interval;

		/* fmax() and fmin() pass over the NaNs of an undefined rate. */
		difference->low = fmax(difference->low, top_without(&spread->lows, i) - own.high);
		difference->high = fmax(difference->high, top_without(&spread->highs, i) - own.low);
		gap.ratio_interval.low = fmin(gap.ratio_interval.low, impact.low);
		gap.ratio_interval.high = fmin(gap.ratio_interval.high, impact.high);
	}
	return gap;
}

Gap
gap_worse(const Gap *a, const Gap *b)
{
	if (isnan(a->difference) || isnan(b->difference))
		return undefined;

	const Gap *wider = b->difference > a->difference ? b : a;

	/* A ratio of 0 to 0, as when nobody is a false positive, leaves the other ratio. */
	return (Gap){wider->difference,
	             {fmax(a->difference_interval.low, b->difference_interval.low),
	              fmax(a->difference_interval.high, b->difference_interval.high)},
	             fmin(a->ratio, b->ratio),
	             {fmin(a->ratio_interval.low, b->ratio_interval.low),
	              fmin(a->ratio_interval.high, b->ratio_interval.high)},
	             wider->lowest,
	             wider->highest,
	             wider->lowest_rate,
	             wider->highest_rate};
}
