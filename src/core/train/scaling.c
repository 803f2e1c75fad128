#include "core/train/scaling.h"

#include <math.h>

#include "core/base/sort.h"
#include "core/base/work.h"
#include "core/train/matrix.h"

/* Below these a feature differs only by rounding, or its coefficients could overflow. */
#define MIN_RELATIVE_SPREAD 1e-14
#define MIN_SPREAD 1e-280

#define TRIMMED_ONE_IN 100
#define MIN_PEOPLE_TO_TRIM 20

int
lowest_position(const double *values, int count)
{
	int lowest = 0;

	for (int i = 1; i < count; i++)
		lowest = values[i] < values[lowest] || isnan(values[lowest]) ? i : lowest;
	return lowest;
}

static ValueSpan
measure_span(const People *people, int first)
{
	int count = people->count;
	int trimmed = count < MIN_PEOPLE_TO_TRIM ? 0 : (count + TRIMMED_ONE_IN - 1) / TRIMMED_ONE_IN;
	double *lows = WORK_ALLOC(double, 3 * (size_t) count);
	double *highs = lows + count;
	double *halves = highs + count;

	for (int i = 0; i < count; i++)
	{
		const double *values = people->rows[i] + first;
		double low = INFINITY;
		double high = -INFINITY;

		work_check_interrupts();
		for (int y = 0; y < people->outcomes; y++)
		{
			low = values[y] < low ? values[y] : low;
			high = values[y] > high ? values[y] : high;
		}
		lows[i] = low;
		highs[i] = high;
		halves[i] = high / 2 - low / 2;
	}
	sort_numbers(lows, count);
	sort_numbers(highs, count);
	/* Where nearly all are alike, the few others are all that there is to measure. */
	if (!(highs[count - 1 - trimmed] / 2 > lows[trimmed] / 2))
		trimmed = 0;

	ValueSpan span = {lows[trimmed], highs[count - 1 - trimmed] / 2 - lows[trimmed] / 2};

	span.half = span.half > 0 ? span.half : 0.5;
	for (int i = 0; i < count; i++)
		span.typical += fmin(MAX_SPANS, halves[i] / span.half) / count;
	work_free(lows);
	return span;
}

/* The sums are of differences from the first person, over the largest value: neither overflows. */
static void
measure_features(Scaling *scaling, const People *people)
{
	int features = people->features;
	const double *first = people->rows[0];
	double *largest = WORK_ALLOC(double, 4 * features);
	double *shrink = largest + features;
	double *sums = shrink + features;
	double *squares = sums + features;

	for (int i = 0; i < people->count; i++)
	{
		work_check_interrupts();
		for (int f = 0; f < features; f++)
			if (fabs(people->rows[i][f]) > largest[f])
				largest[f] = fabs(people->rows[i][f]);
	}
	for (int f = 0; f < features; f++)
		shrink[f] = 1 / fmax(largest[f], MIN_SPREAD);
	for (int i = 0; i < people->count; i++)
	{
		work_check_interrupts();
		for (int f = 0; f < features; f++)
		{
			double difference = people->rows[i][f] * shrink[f] - first[f] * shrink[f];

			sums[f] += difference;
			squares[f] += difference * difference;
		}
	}
	for (int f = 0; f < features; f++)
	{
		double mean = sums[f] / people->count;
		double spread = sqrt(fmax(0, squares[f] / people->count - mean * mean));
		bool varies = spread > MIN_RELATIVE_SPREAD && spread * largest[f] > MIN_SPREAD;

		scaling->centres[f] = varies ? (first[f] * shrink[f] + mean) * largest[f] : first[f];
		scaling->factors[f] = varies ? shrink[f] / spread : 0;
	}
	work_free(largest);
}

static double *
find_origin(const Scaling *scaling)
{
	double *origin = WORK_ALLOC(double, scaling->width);
	double length = 1;

	origin[scaling->features] = 1;
	for (int f = 0; f < scaling->features; f++)
	{
		if (scaling->factors[f] == 0 && fabs(scaling->centres[f]) > MIN_SPREAD)
			return NULL;
		origin[f] = -scaling->centres[f] * scaling->factors[f];
		length = hypot(length, origin[f]);
	}
	for (int i = 0; i < scaling->inputs; i++)
		origin[i] /= length;
	return origin;
}

static void
rank_outcomes(Scaling *scaling, const People *people)
{
	int outcomes = people->outcomes;
	double *totals = WORK_ALLOC(double, outcomes);
	int *barred = WORK_ALLOC(int, outcomes);

	for (int i = 0; i < people->count; i++)
	{
		const double *loss = person_loss(people, i);
		double least = loss[lowest_position(loss, outcomes)];

		work_check_interrupts();
		for (int y = 0; y < outcomes; y++)
			if (isnan(loss[y]))
				barred[y]++;
			else
				totals[y] += fmin(MAX_SPANS, span_share(&scaling->loss, loss[y], least));
	}
	for (int y = 0; y < outcomes; y++)
	{
		scaling->has_bars |= barred[y] > 0;
		totals[y] =
		    totals[y] / fmax(1, people->count - barred[y]) + (barred[y] > 0) * 2 * MAX_SPANS;
	}
	scaling->constant = lowest_position(totals, outcomes);
	scaling->ranks = WORK_ALLOC(double, outcomes);
	for (int place = 0; place < outcomes; place++)
	{
		int next = lowest_position(totals, outcomes);

		scaling->ranks[next] = 1 - (double) place / outcomes;
		totals[next] = INFINITY;
	}
	work_free(totals);
	work_free(barred);
}

Scaling
scaling_new(const People *people, bool intercepts)
{
	Scaling scaling = {.features = people->features,
	                   .outcomes = people->outcomes,
	                   .inputs = people->features + 1,
	                   .width = (people->features / MATRIX_ALIGN + 1) * MATRIX_ALIGN,
	                   .centres = WORK_ALLOC(double, people->features),
	                   .factors = WORK_ALLOC(double, people->features),
	                   .utility = measure_span(people, people->features),
	                   .loss = measure_span(people, people->features + people->outcomes)};

	measure_features(&scaling, people);
	rank_outcomes(&scaling, people);
	scaling.origin = intercepts ? NULL : find_origin(&scaling);
	return scaling;
}

double
scaling_undo(const Scaling *scaling, const float *coefficients, double *raw)
{
	const double *origin = scaling->origin;
	double intercept = coefficients[scaling->features];
	double drift = 0; /* from single precision, which a large centre would magnify */

	for (int i = 0; origin && i < scaling->inputs; i++)
		drift += coefficients[i] * origin[i];
	for (int f = 0; f < scaling->features; f++)
	{
		raw[f] = (coefficients[f] - (origin ? drift * origin[f] : 0)) * scaling->factors[f];
		intercept -= raw[f] * scaling->centres[f];
	}
	return origin ? 0 : intercept;
}

int
constant_outcome(const Scaling *scaling, const double *loss)
{
	int best = scaling->constant;

	if (!isnan(loss[best]))
		return best;
	for (int y = 0; y < scaling->outcomes; y++)
		if (!isnan(loss[y]) && (isnan(loss[best]) || scaling->ranks[y] > scaling->ranks[best]))
			best = y;
	return best;
}

double
scaled_target(const Scaling *scaling, const People *people, int person, int target)
{
	bool is_loss = target >= people->outcomes;
	const ValueSpan *span = is_loss ? &scaling->loss : &scaling->utility;
	double value = span_share(span, person_utility(people, person)[target], span->low);

	if (isnan(person_loss(people, person)[is_loss ? target - people->outcomes : target]))
		return NAN;
	return value > MAX_SPANS ? MAX_SPANS : value < -MAX_SPANS ? -MAX_SPANS : value;
}
