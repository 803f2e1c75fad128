/* The classes that an ensemble predicts beside those that its labels use, which must agree. */
#ifndef ENVYFREE_ENSEMBLE_CODING_H
#define ENVYFREE_ENSEMBLE_CODING_H

#include "ensemble/vote_row.h"
#include "pg/dictionary.h"
#include "pg/source.h"

typedef struct Coding
{
	const SourceColumn *label;
	bool is_text;
	Dictionary predicted;
	Dictionary labelled;
} Coding;

extern Coding coding_new(const SourceColumn *label);

/* Takes a row from vote_row_read_pair(), with its truth, and the ranks of its labels. */
extern void coding_add(Coding *coding, const VoteRow *labels, const uint16_t *ranks, int members);

/* Refuses labels such as -1 and 1 beside predictions of 0 and 1, or "yes" beside "Yes". */
extern void coding_check(const Coding *coding);

#endif
