/* Checks that an ensemble's predictions and its labels code the classes alike. */
#ifndef ENVYFREE_ENSEMBLE_CODING_H
#define ENVYFREE_ENSEMBLE_CODING_H

#include "ensemble/vote_row.h"
#include "reading/categories.h"

typedef struct Coding
{
	Categories *predicted;
	Categories *labelled;
} Coding;

/* `is_text` says whether the rows will be. */
extern Coding coding_new(Reading *reading, const SourceColumn *predictions,
                         const SourceColumn *label, bool is_text);

/* Takes a row with its label, and the ranks of its values. */
extern void coding_add(Coding *coding, const VoteRow *row, const uint16_t *ranks, int members);

/* Refuses labels such as -1 and 1 beside predictions of 0 and 1. */
extern void coding_check(Coding *coding);

#endif
