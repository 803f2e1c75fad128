/*
 * Counting the rows in which two members both change, for every pair. Rows gather in a batch of bit
 * sets, so that one popcount serves 64 of them.
 */
#ifndef ENVYFREE_CORE_ENSEMBLE_TANDEM_H
#define ENVYFREE_CORE_ENSEMBLE_TANDEM_H

#include <stddef.h>
#include <stdint.h>

/* A batch is this many arrays with a word for each member. */
#define BATCH_WORDS 4
#define BATCH_ROWS (BATCH_WORDS * 64)

/* Counts are for the pairs i <= j, in the order of i, then j. */
static inline size_t
pair_count(size_t members)
{
	return members * (members + 1) / 2;
}

/* Sets the row's bit for each member that changes. `any` gets whether one did. */
extern void tandem_mark(uint64_t *batch, int row, const int64_t *before, const int64_t *after,
                        int members, bool *any);

extern void tandem_count(const uint64_t *batch, int members, uint64_t *counts);

#endif
