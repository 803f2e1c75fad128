/* Estimates the figures of groups that are known only as probabilities. See
 * core/groups/inference.h. */
#ifndef ENVYFREE_GROUPS_MEMBERSHIP_H
#define ENVYFREE_GROUPS_MEMBERSHIP_H

#include "core/groups/inference.h"
#include "groups/counting.h"

/* Says what a row adds to the numerator and the denominator of each ratio. Both start as zeros. */
typedef void (*RatioTerms)(const void *context, const GroupRow *row, double *parts, double *wholes);

/* Returns so many ratios for each of the counting's groups in turn. For an unknown group they are
 * NaN. */
extern InferredRatio *infer_ratios(const Counting *counting, int count, RatioTerms terms,
                                   const void *context);

/* Sets each known group's `inferred`. */
extern void infer_rates(const Counting *counting);

#endif
