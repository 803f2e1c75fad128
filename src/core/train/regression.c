#include "core/train/regression.h"

#include <math.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/work.h"
#include "core/stats/cholesky.h"
#include "core/train/matrix.h"

#define MAX_PEOPLE 8192
#define MAX_PRODUCTS 1e8

/* For each person. It only keeps inputs that repeat each other solvable. */
#define RIDGE 1e-6

/* An input is idle if its coefficients are this many times their noise, or this share of the
 * largest. */
#define IDLE_NOISES 1.5
#define IDLE_SHARE 1e-4
#define MIN_SHRINKAGE 0.1

/* Fits `count` outcomes from `first` on, on the people who are eligible for the first. */
static void
fit_outcomes(Regression *regression, const Scaling *scaling, const People *people, int first,
             int count)
{
	int size = scaling->inputs;
	double *gram = WORK_ALLOC(double, (size_t) size *size);
	double *sums = WORK_ALLOC(double, 2 * count * size);
	double *squares = WORK_ALLOC(double, 2 * count);
	double inputs[MAX_FEATURES + 1];
	double rows = 0;

	for (int i = 0; i < people->count; i++)
	{
		work_check_interrupts();
		if (isnan(person_loss(people, i)[first]))
			continue;
		rows++;
		for (int f = 0; f < size; f++)
		{
			inputs[f] = f < scaling->features ? scaling_input(scaling, people->rows[i], f) : 1;
			for (int other = 0; other <= f; other++)
				gram[f * size + other] += inputs[f] * inputs[other];
		}
		for (int t = 0; t < 2 * count; t++)
		{
			double target =
			    scaled_target(scaling, people, i, first + t / 2 + t % 2 * people->outcomes);

			squares[t] += target * target;
			for (int f = 0; f < size; f++)
				sums[t * size + f] += target * inputs[f];
		}
	}
	for (int f = 0; f < size; f++)
		gram[f * size + f] += RIDGE * people->count;

	bool is_solvable = cholesky_factor(gram, size, 0);

	for (int t = 0; t < 2 * count && is_solvable; t++)
	{
		int target = first + t / 2 + t % 2 * people->outcomes;

		work_check_interrupts();
		cholesky_solve(gram, size, memcpy(inputs, sums + t * size, size * sizeof(double)));
		for (int f = 0; f < size; f++)
		{
			regression->coefficients[target * scaling->width + f] = (float) inputs[f];
			squares[t] -= inputs[f] * sums[t * size + f];
		}
		regression->variances[target] = fmax(0, squares[t]) / fmax(1, rows - size) / fmax(1, rows);
	}
	work_free(gram);
	work_free(sums);
	work_free(squares);
}

Regression
regression_fit(const Scaling *scaling, const People *people)
{
	int outcomes = scaling->outcomes;
	int together = scaling->has_bars ? 1 : outcomes;
	double products =
	    scaling->inputs * (scaling->inputs / 2.0 * outcomes / together + 2 * outcomes);
	People some = people_at_most(people, (int) fmin(MAX_PEOPLE, MAX_PRODUCTS / products));

	if (some.count < 2 * scaling->inputs)
		return (Regression){};

	Regression regression = {floats_new((size_t) 2 * outcomes * scaling->width),
	                         WORK_ALLOC(double, 2 * outcomes)};

	for (int y = 0; y < outcomes; y += together)
		fit_outcomes(&regression, scaling, &some, y, together);
	return regression;
}

void
regression_free(Regression *regression)
{
	if (!regression->coefficients)
		return;
	floats_free(regression->coefficients);
	work_free(regression->variances);
}

double
regression_predict(const Regression *regression, const Scaling *scaling, const double *features,
                   int target)
{
	const float *coefficients = regression->coefficients + target * scaling->width;
	double sum = coefficients[scaling->features];

	for (int f = 0; f < scaling->features; f++)
		sum += coefficients[f] * scaling_input(scaling, features, f);
	return sum;
}

/* Raises each input's `shrinkage` to what the utilities, or else the losses, call for. */
static void
weigh_inputs(const Regression *regression, const Scaling *scaling, int first, double *shrinkage)
{
	double signals[MAX_FEATURES] = {};
	double noise = 0;
	double largest = 0;

	for (int target = first; target < first + scaling->outcomes; target++)
	{
		noise += regression->variances[target];
		for (int f = 0; f < scaling->features; f++)
			largest = fmax(largest, signals[f] +=
			                        pow(regression->coefficients[target * scaling->width + f], 2));
	}
	noise = IDLE_NOISES * noise + IDLE_SHARE * largest;
	for (int f = 0; f < scaling->features; f++)
		if (signals[f] > noise)
			shrinkage[f] = fmax(shrinkage[f], sqrt(1 - noise / signals[f]));
}

void
shrink_idle_inputs(Scaling *scaling, const People *people)
{
	Regression regression = regression_fit(scaling, people);
	double shrinkage[MAX_FEATURES] = {};

	if (!regression.coefficients)
		return;
	weigh_inputs(&regression, scaling, 0, shrinkage);
	weigh_inputs(&regression, scaling, scaling->outcomes, shrinkage);
	for (int f = 0; f < scaling->features; f++)
		scaling->factors[f] *= fmax(shrinkage[f], MIN_SHRINKAGE);
	regression_free(&regression);
}
