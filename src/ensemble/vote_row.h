/*
 * One row's arrays of predictions as labels: integers that are equal and ordered as the classes
 * are.
 */
#ifndef ENVYFREE_ENSEMBLE_VOTE_ROW_H
#define ENVYFREE_ENSEMBLE_VOTE_ROW_H

#include "utils/array.h"

#include "core/ensemble/vote.h"
#include "reading/class_reader.h"

/* Large, and not to be zeroed. The labels of text mean nothing outside their row. */
typedef struct VoteRow
{
	int count;
	bool is_text;
	bool may_have_unknown;
	int64_t
	    values[MAX_ROW_LABELS]; /* of the predictions, then the perturbed ones, then the label */
	const text *texts[MAX_ROW_LABELS];
} VoteRow;

/* All are of text, or none is. */
typedef struct VoteArrays
{
	ArrayType *predictions;
	ArrayType *perturbed; /* or NULL */
	ArrayType *label;     /* of one element, or NULL; it needs `perturbed` */
} VoteArrays;

/*
 * Returns the number of members, or 0 for a row to skip: one of its arrays holds nothing but NULLs
 * or unknown values. `members` is the number that earlier rows have, or 0.
 */
extern int vote_row_read(VoteRow *row, const VoteArrays *arrays, int members, ClassReader *reader);

/* Refuses an array's length if it is not `expected`. `other` is as in "earlier rows have". */
extern void check_member_count(int count, const char *name, int expected, const char *other);

/* Checks and scales a float8[] of weights. */
extern void weights_read(Datum array, int members, uint64_t *shares);

#endif
