/*
 * The state of fit_ef_mixture: a sample that depends on the rows, and not on their order.
 *
 * Rows have no ids, so it keeps the distinct rows with the lowest hashes, and their counts. That
 * alone could miss a row that fills half of the table. So once rows may be dropped, a count-min
 * sketch counts them all, and a row that the sketch finds common is kept whatever its hash.
 */
#ifndef ENVYFREE_TRAIN_SAMPLE_H
#define ENVYFREE_TRAIN_SAMPLE_H

#include "pg/state.h"
#include "pg/vector.h"
#include "train/people.h"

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
	int32 options_key_size;
	int32 options_text_size;
	/* The options' key and their text, then the slots, then the sketch. */
	char data[FLEXIBLE_ARRAY_MEMBER];
} Sample;

typedef struct SampleSetup
{
	int features;
	int outcomes;
	int max_rows;
	uint64 seed;
	/* Bytes that are equal when the options are. They can be forged, so they are only compared. */
	const void *options_key;
	int options_key_size;
	const char *options_text;
} SampleSetup;

extern const StateKind sample_kind;

/* Each returns the state that replaces `sample`. */
extern Sample *sample_start(const Sample *sample, const SampleSetup *setup);
extern Sample *sample_add(Sample *sample, const double *features, const double *utility,
                          const double *loss);
extern void *sample_merge(void *sample, const void *other);

extern void sample_check_shape(const Sample *sample, const Vector *features, const Vector *utility);
extern void sample_check_options(const Sample *sample, const void *key, int key_size);
extern const char *sample_options_text(const Sample *sample);

/* Up to `capacity` people, shuffled. They point into the sample. */
extern People sample_draw(const Sample *sample);

#endif
