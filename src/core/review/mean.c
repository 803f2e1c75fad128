#include "core/review/mean.h"

#include <math.h>

#include "core/groups/rate_gaps.h"
#include "core/stats/significance.h"

/* With fewer, nothing shows how the amounts vary. */
#define MIN_PEOPLE 1.5

/* A sample's skew is mostly less than its population's, whose rare extremes it lacks. */
#define SKEW_ALLOWANCE 2

static const Parity undefined = {NAN, {NAN, NAN}};

static inline void
add_people(MeanSums *sums, double people, double share, double distance)
{
	sums->squared_shares += people * share * share;
	sums->squares += people * distance * distance;
	sums->cubes += people * distance * distance * distance;
}

static void
end_person(MeanSums *sums)
{
	add_people(sums, 1, sums->own_share, sums->own_distance);
	sums->own_share = sums->own_distance = 0;
}

void
mean_add_again(MeanSums *sums, double amount, const WeightedCount *row, int64_t person)
{
	double per_weight = 1 / sums->weight;
	double share = row->weight * per_weight;
	double distance = amount - sums->origin - sums->sum * per_weight;

	sums->spread += share * distance * distance;
	if (person == 0)
	{
		share = row->typical_weight * per_weight;
		add_people(sums, row->rows, share, share * distance);
		return;
	}
	if (person != sums->person)
		end_person(sums);
	sums->person = person;
	sums->own_share += share;
	sums->own_distance += share * distance;
}

Mean
mean_finish(MeanSums *sums)
{
	end_person(sums);
	if (!(sums->weight > 0))
		return (Mean){NAN, NAN, NAN, 0, NAN, {NAN, NAN}, NAN};

	double people = 1 / sums->squared_shares;
	double unbiased = people > MIN_PEOPLE ? people / (people - 1) : NAN;

	return (Mean){sums->origin + sums->sum / sums->weight,
	              sums->squares * unbiased,
	              sums->squares > 0 ? sums->cubes / sums->squares : 0,
	              people,
	              sums->spread * unbiased,
	              sums->amounts,
	              NAN};
}

void
mean_allow_for_few(Mean *mean, double pooled_spread)
{
	if (mean->people < MIN_GROUP_PEOPLE && mean->variance < pooled_spread / mean->people)
		mean->variance = pooled_spread / mean->people;
}

Range
mean_range(const Mean *mean, double confidence)
{
	if (isnan(mean->variance) || !(mean->people > MIN_PEOPLE))
		return undefined.interval;

	double widening =
	    student_critical_value(confidence, mean->people - 1) / normal_critical_value(confidence);
	double skew = SKEW_ALLOWANCE * mean->skew;

	return mean_interval(mean->value, mean->variance * widening * widening,
	                     (Range){fmax(0, -skew), fmax(0, skew)}, confidence);
}

static Range
over(Range range, double unit)
{
	return (Range){fmax(0, range.low / unit), range.high / unit};
}

Parity
mean_parity(const Mean *own, const Mean *other, GapForm form, double confidence)
{
	Range first = mean_range(own, confidence);
	Range second = mean_range(other, confidence);

	if (form == FORM_DIFFERENCE)
		return (Parity){own->value - other->value,
		                parity_interval(form, own->value, first, other->value, second)};
	if (!(own->value >= 0 && other->value > 0))
		return undefined;

	double ratio = own->value / other->value;

	return (Parity){ratio, isnan(first.low + second.low)
	                           ? undefined.interval
	                           : parity_interval(form, ratio, over(first, other->value), 1,
	                                             over(second, other->value))};
}

Parity
mean_standardized(const Mean *own, const Mean *other, double confidence)
{
	double freedom = own->people + other->people - 2;
	double deviation = sqrt(
	    (fmax(0, (own->people - 1) * own->spread) + fmax(0, (other->people - 1) * other->spread)) /
	    freedom);
	Parity difference = mean_parity(own, other, FORM_DIFFERENCE, confidence);

	if (!(deviation > 0))
		return undefined;

	double value = difference.value / deviation;
	/* The deviation is an estimate too. */
	double more = normal_critical_value(confidence) * value / sqrt(2 * freedom);

	return (Parity){value,
	                {value - hypot(value - difference.interval.low / deviation, more),
	                 value + hypot(difference.interval.high / deviation - value, more)}};
}

double
mean_p_value(const Mean *own, const Mean *other)
{
	double variance = own->variance + other->variance;
	double share = own->variance / variance;

	return student_p_value(
	    own->value - other->value, variance,
	    1 / (share * share / (own->people - 1) + (1 - share) * (1 - share) / (other->people - 1)));
}
