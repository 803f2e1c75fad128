#include "core/groups/auc.h"

#include <float.h>
#include <math.h>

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
	side->tied = (WeightedCount){0};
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

double
auc_variance(const Auc *auc)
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

Range
auc_interval(const Auc *auc, double confidence)
{
	double area = rate_value(auc_rate(auc));
	double reach = normal_critical_value(confidence) * sqrt(auc_variance(auc));

	if (isnan(reach))
		return (Range){NAN, NAN};
	return (Range){fmax(0, area - reach), fmin(1, area + reach)};
}
