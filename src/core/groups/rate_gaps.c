#include "core/groups/rate_gaps.h"

#include <float.h>
#include <math.h>

static const Gap undefined = {NAN, {NAN, NAN}, NAN, {NAN, NAN}, NO_GROUP, NO_GROUP, NAN, NAN};

static void
top_add(TopTwo *top, int group, double value)
{
	if (value > top->first)
		*top = (TopTwo){group, value, top->first};
	else
		top->second = fmax(top->second, value);
}

static double
top_without(const TopTwo *top, int group)
{
	return top->group == group ? top->second : top->first;
}

RateGaps
rate_gaps_of(const Rate *rates, int count, double confidence, int families)
{
	RateGaps gaps = {.rates = rates, .count = count, .lowest = NO_GROUP, .highest = NO_GROUP};

	for (int i = 0; i < count; i++)
		gaps.defined += rate_is_defined(rates[i]);
	if (gaps.defined == 0)
		return gaps;

	/* Bonferroni's correction, which must not round up to certainty. */
	gaps.confidence = 1 - fmax((1 - confidence) / gaps.defined / families, DBL_EPSILON);
	for (int i = 0; i < count; i++)
	{
		if (!rate_is_defined(rates[i]))
			continue;

		Range interval = rate_interval(rates[i], gaps.confidence);

		top_add(&gaps.lows, i, interval.low);
		top_add(&gaps.highs, i, interval.high);

		/* Among equal rates, these name two different groups. */
		if (gaps.highest == NO_GROUP || rate_difference(rates[i], rates[gaps.highest]) > 0)
			gaps.highest = i;
		if (gaps.lowest == NO_GROUP || rate_difference(rates[i], rates[gaps.lowest]) <= 0)
			gaps.lowest = i;
	}
	return gaps;
}

Range
rate_gaps_impact_interval(const RateGaps *gaps, int group)
{
	if (gaps->defined < 2 || isnan(rate_ratio(gaps->rates[group], gaps->rates[gaps->highest])))
		return undefined.ratio_interval;

	Range own = rate_interval(gaps->rates[group], gaps->confidence);

	return (Range){own.low / fmax(own.low, top_without(&gaps->highs, group)),
	               own.high / fmax(own.high, top_without(&gaps->lows, group))};
}

Gap
rate_gaps_widest(const RateGaps *gaps)
{
	if (gaps->defined < 2)
		return undefined;

	Rate lowest = gaps->rates[gaps->lowest];
	Rate highest = gaps->rates[gaps->highest];
	Gap gap = {.difference = rate_difference(highest, lowest),
	           .ratio = rate_ratio(lowest, highest),
	           .ratio_interval = undefined.ratio_interval,
	           .lowest = gaps->lowest,
	           .highest = gaps->highest,
	           .lowest_rate = rate_value(lowest),
	           .highest_rate = rate_value(highest)};

	for (int i = 0; i < gaps->count; i++)
	{
		Range own = rate_interval(gaps->rates[i], gaps->confidence);
		Range impact = rate_gaps_impact_interval(gaps, i);
		Range *difference = &gap.difference_interval;

		/* fmax() and fmin() pass over the NaNs of an undefined rate. */
		difference->low = fmax(difference->low, top_without(&gaps->lows, i) - own.high);
		difference->high = fmax(difference->high, top_without(&gaps->highs, i) - own.low);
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
