/* The pair kernel: one block of people against a run of lotteries. */
#ifndef ENVYFREE_CORE_ENVY_KERNEL_H
#define ENVYFREE_CORE_ENVY_KERNEL_H

#include "core/envy/walk_task.h"

#define CACHE_LINE 64

/* A column for each person. */
typedef struct Block
{
	double threshold[WALK_BLOCK];
	double slack[WALK_BLOCK];  /* a person whose envy never exceeds it has none */
	double origin[WALK_BLOCK]; /* see bins_origin() */

	/* PersonEnvy's fields; `other` is its union. */
	double envies[WALK_BLOCK];
	double sum[WALK_BLOCK];
	double max[WALK_BLOCK];
	double other[WALK_BLOCK];

	int32_t (*found)[WALK_BLOCK]; /* for a histogram: each lottery's bins */

	/* For dense lotteries, all rows but the last are relative to the last. */
	_Alignas(CACHE_LINE) double gains[][WALK_BLOCK];
} Block;

static inline size_t
block_size(int outcomes)
{
	return sizeof(Block) + outcomes * sizeof(double[WALK_BLOCK]);
}

extern void kernel_run(Block *block, const Walk *walk);

#endif
