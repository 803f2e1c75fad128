/* The one query, as a rule a GROUP BY, that does a group audit's counting. */
#ifndef ENVYFREE_GROUPS_QUERY_H
#define ENVYFREE_GROUPS_QUERY_H

#include "groups/request.h"

/* SQL raises an error for a square out of range, so the sums stop short at these weights. */
#define MAX_WEIGHT 1e140
#define MIN_SQUARED_WEIGHT 1e-150

typedef enum ScoreBucket
{
	BUCKET_BELOW,
	BUCKET_SELECTED,
	BUCKET_NAN
} ScoreBucket;

/*
 * Its columns, in order:
 *   each of the strata's columns, and of `groups`
 *   any prediction: a class, a float8 score if scores are kept, or else a ScoreBucket
 *   the label, if there is one
 *   with `person`: a 64-bit hash of the id
 *   with weights: true if the weight is a number, false if it is NaN, and NULL if it is NULL
 *   the number of rows: a bigint, or with `count` a float8 that is NULL if any count is invalid
 *   with weights: their sum, the sum of their squares (NULL if it is left to the reader), the
 *     lowest, the highest, and as a float8 or NULL the number of rows whose weight is 0
 *   if the request keeps rows: its values, and then any probabilities. A person's rows are together
 * `cell_size` is the memory that the caller needs for each of its rows.
 */
extern char *group_query(const Source *source, const GroupRequest *request, size_t cell_size);

/* The threshold in the score's own precision: a real 0.7 is below the double 0.7. */
extern double group_threshold(const GroupRequest *request);

#endif
