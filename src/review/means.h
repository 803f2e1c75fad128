/* Each group's mean of an amount. */
#ifndef ENVYFREE_REVIEW_MEANS_H
#define ENVYFREE_REVIEW_MEANS_H

#include "core/review/mean.h"
#include "review/analysis.h"

/* Sets each group's `figures` to its Mean: that of the rows' first value, or else of one for each
 * cell. */
extern void measure_means(const Analysis *analysis, const double *of_cell);

#endif
