/* The distinct lotteries, rescaled to sum to 1 and laid out for the pair kernel. */
#ifndef ENVYFREE_CORE_ENVY_LOTTERIES_H
#define ENVYFREE_CORE_ENVY_LOTTERIES_H

#include "core/envy/lottery_table.h"

/* The kernel takes this many at a time. The last is repeated, with no holders, to fill up. */
#define LOTTERY_TILE 4

typedef struct Lotteries
{
	int outcomes;
	int count;    /* a multiple of LOTTERY_TILE */
	int terms;    /* probabilities kept for each */
	int unshared; /* this many at the start have one holder each */
	double *holders;
	double *probabilities;

	/*
	 * The outcome of each probability, where most are 0 or someone is lopsided. Otherwise NULL: the
	 * probabilities are those of all outcomes but the last, which follows from them.
	 */
	int32_t *term_outcomes;
} Lotteries;

/* `order` lists the table's entries in the order wanted, or is NULL. */
extern Lotteries lotteries_pack(const LotteryTable *table, const int *order);
extern void lotteries_free(Lotteries *lotteries);

/* How many lotteries fit into `bytes`, with `extra` bytes for each: one tile or more. */
extern int lotteries_fitting(const Lotteries *lotteries, size_t bytes, size_t extra);

/* A view of at most `count` lotteries from `first` on. */
extern Lotteries lotteries_slice(const Lotteries *lotteries, int first, int count);

#endif
