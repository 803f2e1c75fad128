/* A column of numbers or categories, for an analysis whose rows are too many to hold in memory. */
#ifndef ENVYFREE_REVIEW_FACTOR_H
#define ENVYFREE_REVIEW_FACTOR_H

#include <math.h>

#include "pg/dictionary.h"
#include "train/plain_column.h"

typedef struct Factor
{
	PlainColumn *plain;
	bool is_categorical; /* as asked for, and after the last row also if it has words */

	/* Its different tokens, if it may be categorical. */
	Dictionary tokens;
	int64 *rows;
	int capacity;
	double *codes; /* after the last row */
	bool is_cut;   /* then: some categories have no code */

	/* Of its numbers, as distances from the first. */
	double count;
	double origin;
	double sum;
	double squares;
} Factor;

/* An array of them. `categorical` has the SourceColumns of numbers that are codes. */
extern Factor *factors_new(Reading *reading, List *columns, List *categorical);

/* The row's token, or NaN. */
extern double factor_read(Factor *factor, Datum value, bool is_null);

/* Gives codes to the `most` commonest categories. Their names are then in plain->names. */
extern void factor_finish(Factor *factor, int most);

/* From 0, or -1 for a category without a code. */
static inline int
factor_code(const Factor *factor, double token)
{
	double code =
	    factor->codes[dictionary_find(&factor->tokens, (const char *) &token, sizeof(token))];

	return isnan(code) ? -1 : (int) code;
}

#endif
