/* The one query, as a rule a GROUP BY, that does a group audit's counting. */
#ifndef ENVYFREE_GROUPS_QUERY_H
#define ENVYFREE_GROUPS_QUERY_H

#include "groups/request.h"

/* SQL raises an error for a square out of range, so the sums stop short at these weights. */
#define MAX_WEIGHT 1e140
#define MIN_SQUARED_WEIGHT 1e-150

/*
 * Its columns, in order:
 *   each of `within` and of `groups`, as text
 *   the prediction: a float8 score if scores are kept, else text
 *   the label as text, if there is one
 *   the number of rows
 *   with weights: how many are not NULL, their sum, the sum of their squares (NULL if it is left to
 *     the reader), the lowest and the highest
 *   with a threshold, if scores are not kept: the highest score, which shows a NaN
 */
extern char *group_query(const Source *source, const GroupRequest *request);

/* The threshold in the score's own precision: a real 0.7 is below the double 0.7. */
extern double group_threshold(const GroupRequest *request);

#endif
