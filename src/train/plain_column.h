/*
 * A column of numbers or categories that a fit reads as one number.
 *
 * Which categories there are is known only at the end, and the sampler must not see the order in
 * which they came. So a row first gets a token: its number, or a hash of its category that is
 * beyond any number. Once the sample is drawn, tokens become codes.
 */
#ifndef ENVYFREE_TRAIN_PLAIN_COLUMN_H
#define ENVYFREE_TRAIN_PLAIN_COLUMN_H

#include "core/base/people.h"
#include "reading/categories.h"

/* Of any number that a fit reads. Its squares stay in range. */
#define MAX_FIT_NUMBER 1e100

#define MAX_DISTINCT_WORDS 100000

typedef struct PlainColumn
{
	const SourceColumn *column;
	const char *sql;
	Categories *words; /* NULL for a type of numbers or booleans */
	double *tokens;    /* by the number of a word's Spelling */
	int token_capacity;
	bool has_words;
	List *names; /* of its codes, once it has them */
} PlainColumn;

extern PlainColumn *plain_column_new(Reading *reading, const SourceColumn *column);

/* NaN for a missing value. */
extern double plain_column_token(PlainColumn *plain, Datum value, bool is_null);

/* After the last row. */
extern void plain_column_finish(PlainColumn *plain);

/*
 * Turns the tokens at `position` in each row into codes from 0: in the order of `listed`, or else
 * in the categories' own. Past the `most` commonest they become NaN, and then it returns false.
 */
extern bool plain_column_encode(PlainColumn *plain, People *people, int position, int most,
                                List *listed);

#endif
