/*
 * Whether a score means the same in two groups.
 *
 * Within a bin, one group's scores may be higher than the other's, and so its rate too. So a bin's
 * gap is that of the rates, less the bin's slope of outcome on score times that of the mean scores.
 */
#ifndef ENVYFREE_CORE_REVIEW_CALIBRATION_H
#define ENVYFREE_CORE_REVIEW_CALIBRATION_H

#include "core/groups/parity.h"

/* A group's rows in a bin. Scores are measured from 0 at the bin's lowest to 1 at its highest. */
typedef struct BinSums
{
	WeightedCount by_label[2];
	double scores; /* these three are weighted sums */
	double squared_scores;
	double positives_scores;
} BinSums;

typedef struct CalibrationBin
{
	Rate rate;
	double score;         /* the mean, measured so */
	double slope;         /* in this bin, within all of the table's groups */
	double weighted_rate; /* with inferred groups: if people are weighted by their probabilities */
} CalibrationBin;

static inline void
bin_sums_add(BinSums *sums, double score, bool label, const WeightedCount *row)
{
	weighted_add(&sums->by_label[label], row);
	sums->scores += row->weight * score;
	sums->squared_scores += row->weight * score * score;
	sums->positives_scores += row->weight * score * label;
}

extern void bin_sums_merge(BinSums *sums, const BinSums *more);

/* Of several groups' sums, which lie `stride` apart. */
extern double bin_slope(const BinSums *sums, int groups, int stride);

extern Parity bin_gap(const CalibrationBin *own, const CalibrationBin *other, double confidence);

/*
 * The mean size of the bins' gaps over the first group's people, so that gaps of opposite signs do
 * not cancel. NaN if many of those are in bins that the other group lacks. `signed_gap` gets the
 * mean gap.
 */
extern Parity calibration_gap(const CalibrationBin *own, const CalibrationBin *other, int bins,
                              double confidence, double *signed_gap);

#endif
