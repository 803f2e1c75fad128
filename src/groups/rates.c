#include "groups/rates.h"

#include <math.h>

#include "stats/significance.h"

#define MAX_EXACT_TEST_ROWS 100000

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

static Tally
sum_verdicts(const Confusion *confusion, int verdicts)
{
	Tally sum = {0};

	for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (verdicts & (1 << verdict))
			tally_add(&sum, &confusion->of[verdict]);
	return sum;
}

Rate
confusion_rate(const Confusion *confusion, Metric metric)
{
	Tally whole = sum_verdicts(confusion, metrics[metric].whole);

	return (Rate){sum_verdicts(confusion, metrics[metric].part).weight, whole.weight,
	              tally_trials(&whole)};
}

static Tally
tally_without(const Tally *total, Tally others)
{
	Tally rest = {total->rows - others.rows, total->weight - others.weight,
	              total->squares - others.squares};

	/* What rounding leaves behind must not turn an undefined rate into a number. */
	if (rest.rows == 0 || rest.weight <= 1e-13 * total->weight)
		rest.weight = rest.squares = 0;
	else
		rest.squares = fmax(rest.squares, rest.weight * rest.weight / rest.rows);
	return rest;
}

void
confusion_complete(Confusion *confusion, const Tally *labelled, const Tally *unlabelled)
{
	confusion->of[TRUE_NEGATIVE] = tally_without(labelled, sum_verdicts(confusion, TP | FP | FN));
	confusion->of[UNLABELLED_NEGATIVE] =
	    tally_without(unlabelled, confusion->of[UNLABELLED_POSITIVE]);
}

double
rate_value(Rate rate)
{
	return rate_is_defined(rate) ? rate.part / rate.whole : NAN;
}

Range
rate_interval(Rate rate, double confidence)
{
	return wilson_interval(rate_value(rate), rate.trials, confidence);
}

double
rate_difference(Rate rate, Rate reference)
{
	if (!rate_is_defined(rate) || !rate_is_defined(reference))
		return NAN;
	return (rate.part * reference.whole - reference.part * rate.whole) /
	       (rate.whole * reference.whole);
}

double
rate_ratio(Rate rate, Rate reference)
{
	if (!rate_is_defined(rate) || !(reference.part > 0))
		return NAN;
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
