#include "core/groups/inference.h"

#include <math.h>

#include "core/base/work.h"
#include "core/stats/cholesky.h"

#define COLLINEAR 1e-10
#define INVOLVED 1e-4

/* Of one ratio. Each has a number for each group. */
typedef struct RatioSums
{
	double *parts; /* sums of weight x p x y, and after the first pass the means */
	double *wholes;
	double *weighted;
	double *covariances; /* a lower triangle */
} RatioSums;

struct Inference
{
	int groups;
	int count;
	RatioSums *ratios;
	double *gram;    /* sum of weight x p p' */
	double *inverse; /* NULL in the first pass */
	bool *is_untold;
	double *spreads; /* each mean's variance, if y had a variance of 1 */
	double *pulls;   /* of one row on each mean */
	double *errors;
};

Inference *
inference_new(int groups, int ratios)
{
	Inference *inference = WORK_ALLOC(Inference, 1);

	*inference = (Inference){groups,
	                         ratios,
	                         WORK_ALLOC(RatioSums, ratios),
	                         WORK_ALLOC(double, groups *groups),
	                         NULL,
	                         WORK_ALLOC(bool, groups),
	                         WORK_ALLOC(double, groups),
	                         WORK_ALLOC(double, groups),
	                         WORK_ALLOC(double, groups)};
	for (int i = 0; i < ratios; i++)
		inference->ratios[i] =
		    (RatioSums){WORK_ALLOC(double, groups), WORK_ALLOC(double, groups),
		                WORK_ALLOC(double, groups), WORK_ALLOC(double, groups *groups)};
	return inference;
}

static inline double
dot(const double *a, const double *b, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

static inline void
add_square(double *triangle, const double *vector, int count, double weight)
{
	for (int a = 0; a < count; a++)
		for (int b = 0; b <= a; b++)
			triangle[a * count + b] += weight * vector[a] * vector[b];
}

static void
add_errors(Inference *inference, const double *chances, double squared_weight, const double *parts,
           const double *wholes)
{
	int groups = inference->groups;

	for (int g = 0; g < groups; g++)
	{
		inference->pulls[g] = dot(inference->inverse + g * groups, chances, groups);
		inference->spreads[g] += squared_weight * inference->pulls[g] * inference->pulls[g];
	}
	for (int i = 0; i < inference->count; i++)
	{
		RatioSums *sums = &inference->ratios[i];
		double part = parts[i] - dot(chances, sums->parts, groups);
		double whole = wholes[i] - dot(chances, sums->wholes, groups);

		/* Times the square of the denominator, so that no row needs a division. */
		for (int g = 0; g < groups; g++)
			inference->errors[g] =
			    inference->pulls[g] * (part * sums->wholes[g] - whole * sums->parts[g]);
		add_square(sums->covariances, inference->errors, groups, squared_weight);
	}
}

void
inference_add(Inference *inference, const double *chances, const WeightedCount *row,
              const double *parts, const double *wholes)
{
	if (inference->inverse)
	{
		add_errors(inference, chances, row->weight * row->typical_weight, parts, wholes);
		return;
	}
	add_square(inference->gram, chances, inference->groups, row->weight);
	for (int i = 0; i < inference->count; i++)
		for (int g = 0; g < inference->groups; g++)
		{
			inference->ratios[i].parts[g] += row->weight * chances[g] * parts[i];
			inference->ratios[i].wholes[g] += row->weight * chances[g] * wholes[i];
		}
}

void
inference_solve(Inference *inference)
{
	int groups = inference->groups;

	cholesky_factor(inference->gram, groups, COLLINEAR);
	inference->inverse = WORK_ALLOC(double, groups *groups);
	for (int g = 0; g < groups; g++)
	{
		inference->inverse[g * groups + g] = 1;
		cholesky_solve(inference->gram, groups, inference->inverse + g * groups);
		if (!cholesky_null_vector(inference->gram, groups, g, inference->errors))
			continue;
		for (int other = 0; other < groups; other++)
			inference->is_untold[other] |= fabs(inference->errors[other]) > INVOLVED;
	}
	for (RatioSums *sums = inference->ratios; sums < inference->ratios + inference->count; sums++)
	{
		for (int g = 0; g < groups; g++)
			sums->weighted[g] = sums->parts[g] / sums->wholes[g];
		cholesky_solve(inference->gram, groups, sums->parts);
		cholesky_solve(inference->gram, groups, sums->wholes);
	}
}

/* With a correlation of -r, the variance of a - b is at most (1 + r) (var a + var b). */
static double
worst_offset(const Inference *inference, const double *covariances, int group)
{
	int groups = inference->groups;
	double worst = 0;

	for (int other = 0; other < groups; other++)
		worst = fmax(worst,
		             -covariances[other < group ? group * groups + other : other * groups + group] /
		                 sqrt(covariances[group * groups + group]) /
		                 sqrt(covariances[other * groups + other]));
	return fmin(worst, 1);
}

InferredRatio
inference_ratio(const Inference *inference, int ratio, int group)
{
	const RatioSums *sums = &inference->ratios[ratio];
	double whole = sums->wholes[group];

	if (inference->is_untold[group] || !(whole > 0))
		return (InferredRatio){NAN, NAN, NAN, NAN, sums->weighted[group]};

	double raise = 1 + worst_offset(inference, sums->covariances, group);

	return (InferredRatio){sums->parts[group] / whole, whole,
	                       raise * sums->covariances[group * inference->groups + group] /
	                           pow(whole, 4),
	                       whole / inference->spreads[group] / raise, sums->weighted[group]};
}

Rate
inferred_rate(InferredRatio ratio, const WeightedCount *people)
{
	if (isnan(ratio.value))
		return (Rate){};

	double value = fmin(fmax(ratio.value, 0), 1);
	double whole = fmin(ratio.whole, 1);

	/* Within a standard error of 0 or 1, the estimate cannot say how near it is. */
	double nearest = fmin(fmax(fmin(value, 1 - value), sqrt(ratio.variance)), 0.5);

	return (Rate){value * whole * people->weight, whole * people->weight,
	              fmin(ratio.trials, nearest * (1 - nearest) / ratio.variance),
	              value * whole * people->rows, whole * people->rows};
}
