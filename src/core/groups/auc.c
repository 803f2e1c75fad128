#include "core/groups/auc.h"

#include <float.h>
#include <math.h>

#include "core/stats/significance.h"

#define PRIOR_ROWS 5
#define BISECTIONS 50

static double
squared_weights(const WeightedCount *weighted)
{
	return weighted->weight * weighted->typical_weight;
}

/* The variance has weights to the fourth power, which would soon be out of range. */
static double
scale_for(const WeightedCount *right, const WeightedCount *wrong)
{
	return ldexp(1, -ilogb(fmax(right->weight + wrong->weight, DBL_MIN)));
}

Auc
auc_begin(const Confusion *confusion)
{
	const WeightedCount *of = confusion->of;

	return (Auc){.sides = {{scale_for(&of[TRUE_NEGATIVE], &of[FALSE_POSITIVE])},
	                       {scale_for(&of[TRUE_POSITIVE], &of[FALSE_NEGATIVE])}}};
}

/* West's update, which does not cancel as a sum of squares would. */
static void
place_ties(AucSide *side, double place)
{
	double squares = squared_weights(&side->tied);

	if (squares > 0)
	{
		double deviation = place - side->mean_place;

		side->mean_place += deviation * (squares / (squared_weights(&side->passed) + squares));
		side->squared_deviations += squares * deviation * (place - side->mean_place);
	}
	side->places += side->tied.weight * place;
	weighted_add(&side->passed, &side->tied);
	side->tied = (WeightedCount){};
}

void
auc_finish(Auc *auc)
{
	AucSide *negatives = &auc->sides[false];
	AucSide *positives = &auc->sides[true];
	double negatives_place = positives->passed.weight + positives->tied.weight / 2;

	place_ties(positives, negatives->passed.weight + negatives->tied.weight / 2);
	place_ties(negatives, negatives_place);
}

void
auc_add(Auc *auc, double score, bool positive, const WeightedCount *rows)
{
	AucSide *side = &auc->sides[positive];

	if (score != auc->score)
		auc_finish(auc);
	auc->score = score;
	weighted_add(&side->tied, &(WeightedCount){rows->rows, rows->weight * side->scale,
	                                           rows->typical_weight * side->scale});
}

Rate
auc_rate(const Auc *auc)
{
	double pairs = auc->sides[false].passed.weight * auc->sides[true].passed.weight;

	return (Rate){.part = fmin(auc->sides[true].places, pairs), .whole = pairs};
}

/* NaN without two rows of each label. */
static double
delong_variance(const Auc *auc)
{
	double pairs = auc_rate(auc).whole;
	double variance = 0;

	for (int label = 0; label < 2; label++)
	{
		const AucSide *side = &auc->sides[label];
		double trials = effective_size(&side->passed);

		if (!(trials > 1 + 1e-9))
			return NAN;

		double offset = side->mean_place - side->places / side->passed.weight;
		double spread = side->squared_deviations + squared_weights(&side->passed) * offset * offset;

		variance += spread / pairs / pairs * trials / (trials - 1);
	}
	return variance;
}

typedef struct AucVariance
{
	double sizes[2];
	double scale;
} AucVariance;

static double
variance_at(const AucVariance *variance, double area)
{
	const double *sizes = variance->sizes;
	double overlap = (1 - area) / (2 - area) + area / (1 + area);

	return variance->scale * area * (1 - area) * (1 + ((sizes[0] + sizes[1]) / 2 - 1) * overlap) /
	       (sizes[0] * sizes[1]);
}

/* A few rows cannot show how widely their label's scores spread, so this leans to the most
 * possible. */
static double
cautious_variance_at(const AucVariance *variance, double area)
{
	double fewer = fmin(variance->sizes[0], variance->sizes[1]);
	double modelled = variance_at(variance, area);

	return modelled +
	       fmax(0, area * (1 - area) / fewer - modelled) * PRIOR_ROWS / (fewer + PRIOR_ROWS);
}

static AucVariance
variance_of(const Auc *auc)
{
	AucVariance variance = {
	    {effective_size(&auc->sides[0].passed), effective_size(&auc->sides[1].passed)}, 1};
	double modelled = variance_at(&variance, rate_value(auc_rate(auc)));

	if (modelled > 0)
		variance.scale = fmax(1, delong_variance(auc) / modelled);
	for (int label = 0; label < 2; label++)
		if (auc->sides[label].people > 0)
			variance.sizes[label] = fmin(variance.sizes[label], auc->sides[label].people);
	return variance;
}

/* A few rows allow only a few areas, so half of a step is added, as for a count. */
static double
interval_end(const AucVariance *variance, double area, double z, double outside)
{
	double half_step = 0.5 / (variance->sizes[0] * variance->sizes[1]);
	double inside = area;

	for (int i = 0; i < BISECTIONS; i++)
	{
		double middle = (inside + outside) / 2;

		if (fabs(middle - area) - half_step <= z * sqrt(cautious_variance_at(variance, middle)))
			inside = middle;
		else
			outside = middle;
	}
	return outside;
}

Range
auc_interval(const Auc *auc, double confidence)
{
	double area = rate_value(auc_rate(auc));

	if (isnan(area))
		return (Range){NAN, NAN};

	AucVariance variance = variance_of(auc);
	double z = normal_critical_value(confidence);

	return (Range){interval_end(&variance, area, z, 0), interval_end(&variance, area, z, 1)};
}

double
auc_p_value(const Auc *a, const Auc *b)
{
	AucVariance of_a = variance_of(a);
	AucVariance of_b = variance_of(b);
	double difference = rate_difference(auc_rate(a), auc_rate(b));
	double noise_a = variance_at(&of_a, 0.5);
	double noise_b = variance_at(&of_b, 0.5);
	double shared = rate_value(auc_rate(b)) + difference * noise_b / (noise_a + noise_b);

	return normal_p_value(difference, cautious_variance_at(&of_a, shared) +
	                                      cautious_variance_at(&of_b, shared));
}
