/* What the files that fill a sample and draw from it share. */
#ifndef ENVYFREE_TRAIN_SAMPLE_LAYOUT_H
#define ENVYFREE_TRAIN_SAMPLE_LAYOUT_H

#include "train/sample.h"

#define SKETCH_DEPTH 4
#define SKETCH_WIDTH_BITS 13
#define SKETCH_WIDTH (1 << SKETCH_WIDTH_BITS)

/*
 * A row is drawn as common if its estimate is 1 in 64 of all rows. It is kept from half of that,
 * so that the sketch's small overestimates cannot make the draw depend on the order of the rows.
 */
#define COMMON_ONE_IN 64
#define KEPT_ONE_IN (2 * COMMON_ONE_IN)
#define MOST_COMMON_ROWS (2 * KEPT_ONE_IN)

typedef struct Sketch
{
	uint64 counts[SKETCH_DEPTH][SKETCH_WIDTH];
} Sketch;

typedef struct Slot
{
	uint64 hash;
	int64 count;
	double values[FLEXIBLE_ARRAY_MEMBER];
} Slot;

/* A distinct row: the first slot that holds it, and the sum over all that do. */
typedef struct DistinctRow
{
	uint64 hash;
	int64 count;
	const Slot *slot;
} DistinctRow;

/* Fills `rows`, which has room for every used slot, in order of hash. Returns how many. */
extern int sample_distinct_rows(const Sample *sample, DistinctRow *rows);

/* The sample's own sketch, or a new one of its slots. */
extern const Sketch *sample_sketch(const Sample *sample);

/* At least how often the row came, and seldom more by over 1 in SKETCH_WIDTH of all rows. */
extern uint64 sketch_estimate(const Sketch *sketch, uint64 hash);

#endif
