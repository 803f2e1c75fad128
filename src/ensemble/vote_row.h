/*
 * One row's arrays of predictions, as integers that are equal and ordered as the predictions are.
 */
#ifndef ENVYFREE_ENSEMBLE_VOTE_ROW_H
#define ENVYFREE_ENSEMBLE_VOTE_ROW_H

#include "utils/array.h"

#include "core/ensemble/vote.h"

/* Large, and not to be zeroed. VoteRow of text mean nothing outside their row. */
typedef struct VoteRow
{
	int count;
	bool has_long_text;
	int64_t values[MAX_ROW_LABELS];
	const text *texts[MAX_ROW_LABELS];
} VoteRow;

/* The labels of the members' predictions. Returns the number of members. */
extern int vote_row_read(VoteRow *labels, ArrayType *predictions);

/*
 * The same, followed by those of `perturbed`, and of `truth`'s one element unless it is NULL.
 * `members` is the number that earlier rows have, or 0.
 */
extern int vote_row_read_pair(VoteRow *labels, Datum predictions, Datum perturbed, ArrayType *truth,
                              int members);

/* Refuses an array's length if it is not `expected`. `other` is as in "earlier rows have". */
extern void check_member_count(int count, const char *name, int expected, const char *other);

/* Checks and scales a float8[] of weights. */
extern void weights_read(Datum array, int members, uint64_t *shares);

#endif
