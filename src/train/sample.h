/*
 * The sampler of every fit, and the state of fit_ef_mixture. Its sample depends on the rows and the
 * seed, but not on the rows' order or on how workers shared them.
 *
 * Rows have no ids, so each gets a seeded hash of its values. The sample is the `capacity` distinct
 * rows with the lowest hashes, each with its count (bottom-k sampling). Every distinct row is kept
 * with the same chance, about capacity / distinct rows. The lowest k of a union are among the
 * lowest k of its parts, so two states merge into the state of all their rows.
 *
 * That alone could miss a row that fills half of the table. So once rows may be dropped, a
 * count-min sketch counts them all, and a row that the sketch finds common is kept whatever its
 * hash. When people are drawn, a common row with the count c gets the share c / rows of them, and
 * the rows with the lowest hashes get the rest.
 *
 * A row's `person` is NaN, or else gives the top bits of its hash. Then a person's rows are kept or
 * dropped together, and every person has the same chance however many rows they have.
 *
 * New rows go into free slots. When those run out, compact() merges equal rows and drops the rows
 * above the new cutoff, so that a row costs O(log capacity) on average.
 */
#ifndef ENVYFREE_TRAIN_SAMPLE_H
#define ENVYFREE_TRAIN_SAMPLE_H

#include "core/train/sketch.h"
#include "pg/state.h"
#include "train/fit_input.h"

#define DEFAULT_MAX_ROWS 200000
#define SAMPLE_MAX_ROWS 100000000

/* Until the first usable row, all but `skipped` is 0. */
typedef struct Sample
{
	StateHeader header;
	int64 rows;
	int64 skipped;
	uint64 seed;
	uint64 highest_hash; /* no row up to this has been dropped */
	int32 features;
	int32 outcomes;
	int32 capacity; /* distinct rows to keep, and people to draw */
	int32 slots;
	int32 used;
	int32 has_sketch;
	int32 options_size;
	int32 extras; /* numbers in a row after its features, utilities and losses */
	/* The options' text with its terminator, then the slots, then the sketch. */
	char data[FLEXIBLE_ARRAY_MEMBER];
} Sample;

static_assert(offsetof(Sample, data) == sizeof(Sample), "slots are placed from sizeof(Sample)");

extern const StateKind sample_kind;

/* Each returns the state that replaces `sample`. */
extern Sample *sample_start(const Sample *sample, FitShape shape, int max_rows, uint64 seed);
extern Sample *sample_add(Sample *sample, const double *row, double person);
extern void *sample_merge(void *sample, const void *other);

static inline FitShape
sample_shape(const Sample *sample)
{
	return (FitShape) {sample->features, sample->outcomes, sample->data, sample->extras};
}

static inline int
sample_row_length(const Sample *sample)
{
	return sample->features + 2 * sample->outcomes + sample->extras;
}

/*
 * A row is common if its estimated count is 1 in 64 of all rows. It is kept from half of that share
 * on, so that whether it is still there at the end does not depend on the order of the rows.
 */
#define COMMON_ONE_IN 64
#define KEPT_ONE_IN (2 * COMMON_ONE_IN)
#define MAX_COMMON_ROWS (2 * KEPT_ONE_IN)

typedef struct SampleSlot
{
	uint64 hash;
	int64 count;
	double values[FLEXIBLE_ARRAY_MEMBER];
} SampleSlot;

/* A distinct row: the first slot that holds it, and the sum over all that do. */
typedef struct DistinctRow
{
	uint64 hash;
	int64 count;
	const SampleSlot *slot;
} DistinctRow;

/* Fills `rows`, which has room for every used slot, in order of hash. Returns how many. */
extern int sample_distinct_rows(const Sample *sample, DistinctRow *rows);

/* The sample's own sketch, or a new one of its slots. */
extern const Sketch *sample_sketch(const Sample *sample);

#endif
