/*
 * Weighted votes over integer labels. Weights become integer shares, whose sums are exact in any
 * order, so a vote is the same on every processor.
 */
#ifndef ENVYFREE_CORE_ENSEMBLE_VOTE_H
#define ENVYFREE_CORE_ENSEMBLE_VOTE_H

#include <stdint.h>

#include "core/base/limits.h"

/* The members' predictions, their perturbed ones, and the truth. */
#define MAX_ROW_LABELS (2 * MAX_MEMBERS + 1)

/* Shares add up to this, less rounding. */
#define ALL_SHARES (UINT64_C(1) << 62)

/* VoteRow that are this close in weight are tied. */
#define TIED_SHARES ((uint64_t) (1e-12 * (double) ALL_SHARES))

typedef struct Vote
{
	int64_t winner; /* the smallest of the heaviest labels */
	uint64_t lead;  /* of the heaviest label over the next */
	uint64_t total;
} Vote;

/* NULL weights are equal. False if they are all 0. */
extern bool shares_from_weights(const double *weights, int members, uint64_t *shares);

extern void vote_count(const int64_t *labels, const uint64_t *shares, int members, Vote *vote);

/* Adds up the shares of the members whose label changes. */
extern void shares_changed(const int64_t *before, const int64_t *after, const uint64_t *shares,
                           int members, uint64_t *sum);

/* Numbers the distinct labels from 0, in their order. `classes` gets how many there are. */
extern void labels_rank(const int64_t *labels, int count, uint16_t *ranks, int *classes);

/* From signed integers of `size` bytes: 1, 2 or 4. */
extern void labels_widen(int64_t *labels, const void *integers, int count, int size);

#endif
