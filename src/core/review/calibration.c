#include "core/review/calibration.h"

#include <math.h>
#include <stddef.h>

#define MIN_OVERLAP 0.9

/* The mean size of a standard normal error. */
#define MEAN_ERROR 0.7978845608

/* Below this share of the weight, the scores' spread is rounding. */
#define NO_SPREAD 1e-9

void
bin_sums_merge(BinSums *sums, const BinSums *more)
{
	weighted_add(&sums->by_label[false], &more->by_label[false]);
	weighted_add(&sums->by_label[true], &more->by_label[true]);
	sums->scores += more->scores;
	sums->squared_scores += more->squared_scores;
	sums->positives_scores += more->positives_scores;
}

double
bin_slope(const BinSums *sums, int groups, int stride)
{
	double covariance = 0;
	double variance = 0;
	double total = 0;

	for (int i = 0; i < groups; i++)
	{
		const BinSums *own = sums + (size_t) i * stride;
		double weight = own->by_label[false].weight + own->by_label[true].weight;

		if (!(weight > 0))
			continue;
		covariance += own->positives_scores - own->scores * own->by_label[true].weight / weight;
		variance += own->squared_scores - own->scores * own->scores / weight;
		total += weight;
	}
	/* No rate can rise by more than 1 across the bin. */
	return variance > NO_SPREAD * total ? fmin(fmax(covariance / variance, -1), 1) : 0;
}

static double
gap_of(const CalibrationBin *own, const CalibrationBin *other)
{
	return rate_difference(own->rate, other->rate) - own->slope * (own->score - other->score);
}

Parity
bin_gap(const CalibrationBin *own, const CalibrationBin *other, double confidence)
{
	double gap = gap_of(own, other);
	double shift = gap - rate_difference(own->rate, other->rate);
	Range plain = parity_interval(FORM_DIFFERENCE, rate_value(own->rate),
	                              rate_interval(own->rate, confidence), rate_value(other->rate),
	                              rate_interval(other->rate, confidence));

	return (Parity){gap, {plain.low + shift, plain.high + shift}};
}

/* With one more success and one more failure, so that a rate of 0 or 1 is not taken as certain. */
static double
rate_variance(Rate rate)
{
	double value = (rate_value(rate) * rate.trials + 1) / (rate.trials + 2);

	return value * (1 - value) / rate.trials;
}

Parity
calibration_gap(const CalibrationBin *own, const CalibrationBin *other, int bins, double confidence,
                double *signed_gap)
{
	double all = 0;
	double weight = 0;
	double size = 0;
	double noise = 0;
	double variance = 0;

	*signed_gap = 0;
	for (int i = 0; i < bins; i++)
		all += own[i].rate.whole;
	for (int i = 0; i < bins; i++)
	{
		double share = own[i].rate.whole / all;
		double gap = gap_of(&own[i], &other[i]);

		if (isnan(gap))
			continue;

		double error = share * sqrt(rate_variance(own[i].rate) + rate_variance(other[i].rate));

		weight += share;
		*signed_gap += share * gap;
		size += share * fabs(gap);
		noise += MEAN_ERROR * error;
		variance += error * error;
	}
	if (!(weight >= MIN_OVERLAP))
		return (Parity){*signed_gap = NAN, {NAN, NAN}};

	double margin = normal_critical_value(confidence) * sqrt(variance);

	/* Noise adds to each gap's size, so only the low end must allow for it. */
	double surely = fmax(size - noise, fabs(*signed_gap)) - margin;

	*signed_gap /= weight;
	return (Parity){size / weight, {fmax(0, surely / weight), fmin(1, (size + margin) / weight)}};
}
