/* People's features as bytes: each number's quantile, or its category. */
#ifndef ENVYFREE_CORE_BOOST_BINS_H
#define ENVYFREE_CORE_BOOST_BINS_H

#include "core/base/people.h"

#define MAX_BINS 256
#define MISSING_BIN 0
#define MAX_BINNED_CATEGORIES (MAX_BINS - 1)

typedef struct FeatureBins
{
	bool is_categorical; /* then the category c has the bin c + 1 */
	int count;
	int first;                /* among the bins of all features */
	double highest[MAX_BINS]; /* value of each bin of numbers */
} FeatureBins;

typedef struct BinnedRows
{
	int count;
	int features;
	int total_bins;
	FeatureBins *of;
	uint8_t *bins; /* a row for each person */
} BinnedRows;

/* NaN is missing. `categories` has each feature's number of them, or 0 for one of numbers. */
extern BinnedRows bin_people(const People *people, const int *categories);

#endif
