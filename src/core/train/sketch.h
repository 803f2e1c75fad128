/*
 * A count-min sketch: how often each hash was seen, in fixed memory. A hash adds to one counter on
 * each level. Others share those counters, so the least of them is an estimate that is never too
 * low, and seldom too high by more than 1 in SKETCH_WIDTH of all that was added.
 */
#ifndef ENVYFREE_CORE_TRAIN_SKETCH_H
#define ENVYFREE_CORE_TRAIN_SKETCH_H

#include <stdint.h>

#define SKETCH_DEPTH 4
#define SKETCH_WIDTH_BITS 13
#define SKETCH_WIDTH (1 << SKETCH_WIDTH_BITS)

typedef struct Sketch
{
	uint64_t counts[SKETCH_DEPTH][SKETCH_WIDTH];
} Sketch;

/* It uses the low bits of the hash, because the sampler keeps rows by the high ones. */
static inline int
sketch_column(uint64_t hash, int level)
{
	return (int) (hash >> (level * SKETCH_WIDTH_BITS)) & (SKETCH_WIDTH - 1);
}

static inline void
sketch_add(Sketch *sketch, uint64_t hash, int64_t count)
{
	for (int level = 0; level < SKETCH_DEPTH; level++)
		sketch->counts[level][sketch_column(hash, level)] += count;
}

static inline uint64_t
sketch_estimate(const Sketch *sketch, uint64_t hash)
{
	uint64_t least = UINT64_MAX;

	for (int level = 0; level < SKETCH_DEPTH; level++)
	{
		uint64_t count = sketch->counts[level][sketch_column(hash, level)];

		least = count < least ? count : least;
	}
	return least;
}

#endif
