#include "core/train/scaling.h"

#include <math.h>

#include "core/base/work.h"
#include "core/train/matrix.h"

/* Below these a feature differs only by rounding, or its coefficients could overflow. */
#define MIN_RELATIVE_SPREAD 1e-14
#define MIN_SPREAD 1e-280

int
lowest_position(const double *values, int count)
{
	int lowest = 0;

	for (int i = 1; i < count; i++)
		lowest = values[i] < values[lowest] ? i : lowest;
	return lowest;
}

static ValueSpan
measure_span(const People *people, int first)
{
	double lowest = INFINITY;
	double highest = -INFINITY;
	double mean_half = 0;

	for (int i = 0; i < people->count; i++)
	{
		const double *values = people->rows[i] + first;
		double low = values[0];
		double high = values[0];

		work_check_interrupts();
		for (int y = 1; y < people->outcomes; y++)
		{
			low = values[y] < low ? values[y] : low;
			high = values[y] > high ? values[y] : high;
		}
		mean_half += (high / 2 - low / 2) / people->count;
		lowest = low < lowest ? low : lowest;
		highest = high > highest ? high : highest;
	}

	double half = highest / 2 - lowest / 2;

	return half > 0 ? (ValueSpan){half, fmin(1, mean_half / half)} : (ValueSpan){0.5, 0};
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
cheapest_outcome(const Scaling *scaling, const People *people)
{
	double *totals = WORK_ALLOC(double, people->outcomes);

	for (int i = 0; i < people->count; i++)
	{
		const double *loss = person_loss(people, i);

		work_check_interrupts();
		for (int y = 0; y < people->outcomes; y++)
			totals[y] += span_share(&scaling->loss, loss[y], loss[0]);
	}

	int cheapest = lowest_position(totals, people->outcomes);

	work_free(totals);
	return cheapest;
}
