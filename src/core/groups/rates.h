/* A group's confusion matrix, and the rates that come from it. NaN stands for undefined. */
#ifndef ENVYFREE_CORE_GROUPS_RATES_H
#define ENVYFREE_CORE_GROUPS_RATES_H

#include "core/stats/intervals.h"

/*
 * A number of rows, with their weight. The sum of squared weights, which tiny weights would
 * underflow, is kept as its ratio to their sum.
 */
typedef struct WeightedCount
{
	double rows;
	double weight;
	double typical_weight; /* the sum of the weights' squares, over `weight` */
} WeightedCount;

static inline void
weighted_add(WeightedCount *sum, const WeightedCount *more)
{
	double weight = sum->weight + more->weight;

	if (more->typical_weight != sum->typical_weight && more->weight > 0)
		sum->typical_weight = sum->typical_weight * (sum->weight / weight) +
		                      more->typical_weight * (more->weight / weight);
	sum->rows += more->rows;
	sum->weight = weight;
}

/* Kish's effective sample size: without weights, the number of rows. */
static inline double
effective_size(const WeightedCount *weighted)
{
	return weighted->weight > 0 ? weighted->weight / weighted->typical_weight : 0;
}

typedef enum ConfusionCell
{
	TRUE_POSITIVE,
	FALSE_POSITIVE,
	FALSE_NEGATIVE,
	TRUE_NEGATIVE,
	UNLABELLED_POSITIVE,
	UNLABELLED_NEGATIVE,
	CONFUSION_CELLS
} ConfusionCell;

typedef struct Confusion
{
	WeightedCount of[CONFUSION_CELLS];
} Confusion;

/* Those from METRIC_BASE_RATE on need a label, and METRIC_AUC a score too. */
typedef enum Metric
{
	METRIC_SELECTION_RATE,
	METRIC_IMPACT_RATIO,
	METRIC_BASE_RATE,
	METRIC_TPR,
	METRIC_FPR,
	METRIC_FNR,
	METRIC_TNR,
	METRIC_PRECISION,
	METRIC_NPV,
	METRIC_FDR,
	METRIC_FOR,
	METRIC_ACCURACY,
	METRIC_AUC
} Metric;

/* Kept as a fraction, so that a ratio or a difference of two rates is rounded only once. */
typedef struct Rate
{
	double part;
	double whole;
	double trials; /* the effective sample size */
	double part_rows;
	double rows;
} Rate;

/*
 * Its trials are Korn and Graubard's: those of an unweighted sample with the same variance,
 * p (1 - p) / var(p), and at most the rows. Where either side has too few rows to show how heavy
 * its weights can be, they are at most Kish's effective size too.
 */
extern Rate rate_of(const WeightedCount *part, const WeightedCount *rest);

static inline Rate
rate_complement(Rate rate)
{
	return (Rate) {rate.whole - rate.part, rate.whole, rate.trials, rate.rows - rate.part_rows,
	               rate.rows};
}

extern const char *metric_name(Metric metric);

static inline bool
metric_needs_label(Metric metric)
{
	return metric >= METRIC_BASE_RATE;
}

/* Whether it needs labels both among the selected and among the rest. */
extern bool metric_needs_both_sides(Metric metric);

/* The cells that a metric counts, and those that it counts them among, as bits. */
extern int metric_part(Metric metric);
extern int metric_whole(Metric metric);

/* METRIC_IMPACT_RATIO gives the selection rate. Not for METRIC_AUC. */
extern Rate confusion_rate(const Confusion *confusion, Metric metric);

/* Adds a group's cells to `profile`, with their weights relative to the mean that `metric` counts
 * among. */
extern void confusion_add_profile(Confusion *profile, const Confusion *group, Metric metric);

/*
 * A rate of 0 or 1 cannot show how heavy the rows on its empty side would be. If `profile` has them
 * heavier than the others, this takes as much off its trials.
 */
extern Rate rate_allow_for_unseen(Rate rate, const Confusion *profile, Metric metric);

/*
 * Sets the true and unlabelled negatives to the rows that the other cells do not hold. False if
 * the true negatives weigh too little beside those to be found so: they are then left empty.
 */
extern bool confusion_complete(Confusion *confusion, const WeightedCount *labelled,
                               const WeightedCount *unlabelled);

static inline bool
rate_is_defined(Rate rate)
{
	return rate.whole > 0;
}

extern double rate_value(Rate rate);
extern Range rate_interval(Rate rate, double confidence);
extern double rate_difference(Rate rate, Rate reference);
extern double rate_ratio(Rate rate, Rate reference);
extern double rate_p_value(Rate rate, Rate reference, bool weighted);

#endif
