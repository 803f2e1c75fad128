/*
 * A group's mean of an amount, and how it compares with another's.
 *
 * With u[i] the weighted sum of person i's distances from the mean, as shares of all the weight,
 * the mean's variance is sum(u^2). Amounts such as pay are skewed, so the interval reaches further
 * to the side that sum(u^3) shows.
 */
#ifndef ENVYFREE_CORE_REVIEW_MEAN_H
#define ENVYFREE_CORE_REVIEW_MEAN_H

#include <stdint.h>

#include "core/groups/parity.h"

/* Start from {}. The rows come twice: first to mean_add(), and then to mean_add_again(). */
typedef struct MeanSums
{
	double weight;
	double origin; /* the first amount, so that equal amounts give an exact mean */
	double sum;
	Range amounts;

	double spread;
	double squared_shares; /* these three are over people */
	double squares;
	double cubes;
	int64_t person; /* the latest, with these two */
	double own_share;
	double own_distance;
} MeanSums;

typedef struct Mean
{
	double value;    /* NaN without weight */
	double variance; /* of that */
	double skew;     /* its third cumulant, over its variance */
	double people;   /* their effective number */
	double spread;   /* the variance of the amounts */
	Range amounts;
	double
	    weighted; /* with inferred groups: the mean if people are weighted by their probabilities */
} Mean;

static inline void
mean_add(MeanSums *sums, double amount, double weight)
{
	if (weight == 0)
		return;
	if (sums->weight == 0)
		sums->origin = sums->amounts.low = sums->amounts.high = amount;
	sums->weight += weight;
	sums->sum += weight * (amount - sums->origin);
	sums->amounts.low = amount < sums->amounts.low ? amount : sums->amounts.low;
	sums->amounts.high = amount > sums->amounts.high ? amount : sums->amounts.high;
}

/* `person` is 0 if each of the row's people stands alone. Otherwise a person's rows come together.
 */
extern void mean_add_again(MeanSums *sums, double amount, const WeightedCount *row, int64_t person);

extern Mean mean_finish(MeanSums *sums);

/* A few people can agree by chance, so a small group is given at least everyone's spread. */
extern void mean_allow_for_few(Mean *mean, double pooled_spread);

extern Range mean_range(const Mean *mean, double confidence);

/* A ratio needs two means above 0. */
extern Parity mean_parity(const Mean *own, const Mean *other, GapForm form, double confidence);

/* Cohen's d: the difference over the two groups' pooled standard deviation. */
extern Parity mean_standardized(const Mean *own, const Mean *other, double confidence);

/* Welch's test. */
extern double mean_p_value(const Mean *own, const Mean *other);

#endif
