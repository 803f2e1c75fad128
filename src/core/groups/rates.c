#include "core/groups/rates.h"

#include <math.h>

#include "core/stats/significance.h"

#define MAX_EXACT_TEST_ROWS 100000
#define MIN_SUBTRACTED_SHARE 1e-3
#define MIN_ROWS_FOR_WEIGHTS 30

enum
{
	TP = 1 << TRUE_POSITIVE,
	FP = 1 << FALSE_POSITIVE,
	FN = 1 << FALSE_NEGATIVE,
	TN = 1 << TRUE_NEGATIVE,
	LABELLED = TP | FP | FN | TN,
	SELECTED = TP | FP | 1 << UNLABELLED_POSITIVE,
	ALL = LABELLED | SELECTED | 1 << UNLABELLED_NEGATIVE
};

static const struct
{
	const char *name;
	int part;
	int whole;
} metrics[] = {
    [METRIC_SELECTION_RATE] = {"selection_rate", SELECTED, ALL},
    [METRIC_IMPACT_RATIO] = {"impact_ratio", SELECTED, ALL},
    [METRIC_BASE_RATE] = {"base_rate", TP | FN, LABELLED},
    [METRIC_TPR] = {"tpr", TP, TP | FN},
    [METRIC_FPR] = {"fpr", FP, FP | TN},
    [METRIC_FNR] = {"fnr", FN, TP | FN},
    [METRIC_TNR] = {"tnr", TN, FP | TN},
    [METRIC_PRECISION] = {"precision", TP, TP | FP},
    [METRIC_NPV] = {"npv", TN, FN | TN},
    [METRIC_FDR] = {"fdr", FP, TP | FP},
    [METRIC_FOR] = {"for", FN, FN | TN},
    [METRIC_ACCURACY] = {"accuracy", TP | TN, LABELLED},
    [METRIC_AUC] = {"auc", 0, LABELLED},
};

const char *
metric_name(Metric metric)
{
	return metrics[metric].name;
}

bool
metric_needs_both_sides(Metric metric)
{
	int whole = metrics[metric].whole;

	return metric_needs_label(metric) && (whole & SELECTED) && (whole & ~SELECTED);
}

static WeightedCount
sum_cells(const Confusion *confusion, int cells)
{
	WeightedCount sum = {};

	for (int cell = 0; cell < CONFUSION_CELLS; cell++)
		if (cells & (1 << cell))
			weighted_add(&sum, &confusion->of[cell]);
	return sum;
}

int
metric_part(Metric metric)
{
	return metrics[metric].part;
}

int
metric_whole(Metric metric)
{
	return metrics[metric].whole;
}

Rate
rate_of(const WeightedCount *part, const WeightedCount *rest)
{
	WeightedCount whole = *part;

	weighted_add(&whole, rest);

	Rate rate = {part->weight, whole.weight, effective_size(&whole), part->rows, whole.rows};

	if (part->weight > 0 && rest->weight > 0 && part->typical_weight != rest->typical_weight)
	{
		double variance_weight = part->typical_weight * (rest->weight / whole.weight) +
		                         rest->typical_weight * (part->weight / whole.weight);
		bool shows_weights =
		    fmin(effective_size(part), effective_size(rest)) >= MIN_ROWS_FOR_WEIGHTS;

		rate.trials =
		    fmin(whole.weight / variance_weight, shows_weights ? whole.rows : rate.trials);
	}
	return rate;
}

Rate
confusion_rate(const Confusion *confusion, Metric metric)
{
	WeightedCount part = sum_cells(confusion, metrics[metric].part);
	WeightedCount rest = sum_cells(confusion, metrics[metric].whole & ~metrics[metric].part);

	return rate_of(&part, &rest);
}

void
confusion_add_profile(Confusion *profile, const Confusion *group, Metric metric)
{
	WeightedCount all = sum_cells(group, metrics[metric].whole);

	for (int cell = 0; cell < CONFUSION_CELLS && all.weight > 0; cell++)
	{
		const WeightedCount *own = &group->of[cell];

		weighted_add(&profile->of[cell],
		             &(WeightedCount){own->rows, own->weight / all.weight * all.rows,
		                              own->typical_weight / all.weight * all.rows});
	}
}

Rate
rate_allow_for_unseen(Rate rate, const Confusion *profile, Metric metric)
{
	if (rate.part > 0 && rate.part < rate.whole)
		return rate;

	double part = sum_cells(profile, metrics[metric].part).typical_weight;
	double rest = sum_cells(profile, metrics[metric].whole & ~metrics[metric].part).typical_weight;

	if (part > 0 && rest > 0)
		rate.trials /= fmax(1, rate.part == 0 ? part / rest : rest / part);
	return rate;
}

/* False if the subtraction would lose too many digits. */
static bool
weighted_subtract(const WeightedCount *total, WeightedCount others, WeightedCount *rest)
{
	*rest = (WeightedCount){total->rows - others.rows};
	if (rest->rows == 0 || total->weight == 0)
		return true;

	double weight = total->weight - others.weight;
	double share = weight / total->weight;
	double share_of_squares =
	    1 - others.typical_weight / total->typical_weight * (others.weight / total->weight);

	if (share < MIN_SUBTRACTED_SHARE || share_of_squares < MIN_SUBTRACTED_SHARE)
		return false;
	rest->weight = weight;
	rest->typical_weight = others.typical_weight == total->typical_weight
	                           ? total->typical_weight
	                           : total->typical_weight * share_of_squares / share;
	return true;
}

bool
confusion_complete(Confusion *confusion, const WeightedCount *labelled,
                   const WeightedCount *unlabelled)
{
	const WeightedCount *selected = &confusion->of[UNLABELLED_POSITIVE];
	WeightedCount *refused = &confusion->of[UNLABELLED_NEGATIVE];

	/* These are only ever added to the selected again, so their lost digits do not matter. */
	if (!weighted_subtract(unlabelled, *selected, refused))
		*refused = (WeightedCount){refused->rows, fmax(0, unlabelled->weight - selected->weight),
		                           unlabelled->typical_weight};
	if (weighted_subtract(labelled, sum_cells(confusion, TP | FP | FN),
	                      &confusion->of[TRUE_NEGATIVE]))
		return true;
	confusion->of[TRUE_NEGATIVE] = (WeightedCount){};
	return false;
}

/* Exactly the same fraction with a denominator near 1, so that products of two stay in range. */
static Rate
rescaled(Rate rate)
{
	int exponent;

	rate.whole = frexp(rate.whole, &exponent);
	rate.part = ldexp(rate.part, -exponent);
	return rate;
}

double
rate_value(Rate rate)
{
	return rate_is_defined(rate) ? rate.part / rate.whole : NAN;
}

Range
rate_interval(Rate rate, double confidence)
{
	return binomial_interval(rate_value(rate), rate.trials, confidence);
}

double
rate_difference(Rate rate, Rate reference)
{
	if (!rate_is_defined(rate) || !rate_is_defined(reference))
		return NAN;
	rate = rescaled(rate);
	reference = rescaled(reference);
	return (rate.part * reference.whole - reference.part * rate.whole) /
	       (rate.whole * reference.whole);
}

double
rate_ratio(Rate rate, Rate reference)
{
	if (!rate_is_defined(rate) || !(reference.part > 0))
		return NAN;
	rate = rescaled(rate);
	reference = rescaled(reference);
	return (rate.part * reference.whole) / (rate.whole * reference.part);
}

double
rate_p_value(Rate rate, Rate reference, bool weighted)
{
	if (weighted || rate.whole + reference.whole > MAX_EXACT_TEST_ROWS)
		return pooled_z_p_value(rate_value(rate), rate.trials, rate_value(reference),
		                        reference.trials);
	return fisher_p_value(rate.part, rate.whole, reference.part, reference.whole);
}
