/* One row's arrays of predictions, as integers that are equal and ordered as the predictions are.
 */
#ifndef ENVYFREE_RISK_LABELS_H
#define ENVYFREE_RISK_LABELS_H

#include "utils/array.h"

#include "risk/vote.h"

/* Large, and not to be zeroed. Labels of text mean nothing outside their row. */
typedef struct Labels
{
	int count;
	bool has_long_text;
	int64_t values[MAX_ROW_LABELS];
	const text *texts[MAX_ROW_LABELS];
} Labels;

/* The labels of the members' predictions. Returns the number of members. */
extern int labels_read(Labels *labels, ArrayType *predictions);

/*
 * The same, followed by those of `perturbed`, and of `truth`'s one element unless it is NULL.
 * `members` is the number that earlier rows have, or 0.
 */
extern int labels_read_pair(Labels *labels, Datum predictions, Datum perturbed, ArrayType *truth,
                            int members);

/* Refuses an array's length if it is not `expected`. `other` is as in "earlier rows have". */
extern void check_member_count(int count, const char *name, int expected, const char *other);

/* Checks and scales a float8[] of weights. */
extern void weights_read(Datum array, int members, uint64_t *shares);

#endif
