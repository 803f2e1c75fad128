#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/arguments.h"
#include "pg/settings.h"
#include "train/random.h"
#include "train/sample_layout.h"

#define FIRST_SLOTS 8

/* Of the rows kept: a state with its spare slots, others on their way to be merged, and tiles. */
#define COPIES_IN_MEMORY 6
#define TRAINING_BYTES_PER_ROW 200

static int
row_length(const Sample *sample)
{
	return sample->features + 2 * sample->outcomes;
}

static size_t
slot_size(const Sample *sample)
{
	return sizeof(Slot) + row_length(sample) * sizeof(double);
}

static size_t
slot_offset(const Sample *sample, int slot)
{
	size_t options_size = (size_t) sample->options_key_size + sample->options_text_size;

	return sizeof(Sample) + DOUBLEALIGN(options_size) + slot * slot_size(sample);
}

static size_t
sample_size(const Sample *sample, int slots, bool has_sketch)
{
	return slot_offset(sample, slots) + (has_sketch ? sizeof(Sketch) : 0);
}

static Sketch *
own_sketch(const Sample *sample)
{
	return (Sketch *) ((char *) sample + slot_offset(sample, sample->slots));
}

static Slot *
slot_at(const Sample *sample, int slot)
{
	return (Slot *) ((char *) sample + slot_offset(sample, slot));
}

/* With room to spare, so that making room is rare. */
static int
most_slots(const Sample *sample)
{
	return sample->capacity + sample->capacity / 4 + 2 * MOST_COMMON_ROWS;
}

/* The low bits of the hash: its high bits decide what is kept. */
static int
sketch_column(uint64 hash, int level)
{
	return (int) (hash >> (level * SKETCH_WIDTH_BITS)) & (SKETCH_WIDTH - 1);
}

static void
sketch_add(Sketch *sketch, uint64 hash, int64 count)
{
	for (int level = 0; level < SKETCH_DEPTH; level++)
		sketch->counts[level][sketch_column(hash, level)] += count;
}

uint64
sketch_estimate(const Sketch *sketch, uint64 hash)
{
	uint64 least = PG_UINT64_MAX;

	for (int level = 0; level < SKETCH_DEPTH; level++)
		least = Min(least, sketch->counts[level][sketch_column(hash, level)]);
	return least;
}

static void
sketch_add_slots(Sketch *sketch, const Sample *sample)
{
	for (int i = 0; i < sample->used; i++)
	{
		CHECK_FOR_INTERRUPTS();
		sketch_add(sketch, slot_at(sample, i)->hash, slot_at(sample, i)->count);
	}
}

const Sketch *
sample_sketch(const Sample *sample)
{
	if (sample->has_sketch)
		return own_sketch(sample);

	Sketch *sketch = palloc0(sizeof(Sketch));

	sketch_add_slots(sketch, sample);
	return sketch;
}

static bool
is_wanted(const Sample *sample, uint64 hash)
{
	return hash <= sample->highest_hash ||
	       sketch_estimate(own_sketch(sample), hash) > (uint64) sample->rows / KEPT_ONE_IN;
}

static inline int
compare_rows(const DistinctRow *a, const DistinctRow *b, const size_t *value_bytes)
{
	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	return memcmp(a->slot->values, b->slot->values, *value_bytes);
}

#define ST_SORT sort_rows
#define ST_ELEMENT_TYPE DistinctRow
#define ST_COMPARE_ARG_TYPE size_t
#define ST_COMPARE(a, b, value_bytes) compare_rows(a, b, value_bytes)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

int
sample_distinct_rows(const Sample *sample, DistinctRow *rows)
{
	size_t value_bytes = row_length(sample) * sizeof(double);
	int count = 0;

	for (int i = 0; i < sample->used; i++)
	{
		const Slot *slot = slot_at(sample, i);

		rows[i] = (DistinctRow){slot->hash, slot->count, slot};
	}
	sort_rows(rows, sample->used, &value_bytes);
	for (int i = 0; i < sample->used; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (count > 0 && compare_rows(&rows[count - 1], &rows[i], &value_bytes) == 0)
			rows[count - 1].count += rows[i].count;
		else
			rows[count++] = rows[i];
	}
	return count;
}

/* Merges equal rows and, given a sketch, drops those that can no longer be drawn. */
static void
compact(Sample *sample)
{
	DistinctRow *rows = palloc_extended(sample->used * sizeof(DistinctRow), MCXT_ALLOC_HUGE);
	int count = sample_distinct_rows(sample, rows);
	int most = sample->has_sketch ? sample->capacity + MOST_COMMON_ROWS : count;

	if (sample->has_sketch && count > sample->capacity)
		sample->highest_hash = Min(sample->highest_hash, rows[sample->capacity - 1].hash);
	for (int i = 0; i < sample->used; i++)
		slot_at(sample, i)->count = 0;
	for (int i = 0, kept = 0; i < count && kept < most; i++)
		if (is_wanted(sample, rows[i].hash))
		{
			((Slot *) rows[i].slot)->count = rows[i].count;
			kept++;
		}
	pfree(rows);

	/* Filling the holes from the end moves the fewest rows. */
	for (int i = sample->used - 1; i >= 0; i--)
	{
		CHECK_FOR_INTERRUPTS();
		if (slot_at(sample, i)->count == 0 && i != --sample->used)
			memcpy(slot_at(sample, i), slot_at(sample, sample->used), slot_size(sample));
	}
}

/* For a sample that has no sketch yet. The largest size comes with one. */
static Sample *
enlarged(Sample *sample, int slots)
{
	bool is_largest = slots >= most_slots(sample);

	if (is_largest)
		slots = Max(most_slots(sample), sample->slots);
	sample = state_reserve(sample, sample_size(sample, slots, is_largest));
	sample->slots = slots;
	sample->has_sketch = is_largest;
	if (is_largest)
		sketch_add_slots(memset(own_sketch(sample), 0, sizeof(Sketch)), sample);
	return sample;
}

static inline Sample *
with_free_slot(Sample *sample)
{
	while (unlikely(sample->used == sample->slots))
	{
		compact(sample);
		if (!sample->has_sketch && sample->used >= sample->slots / 2)
			sample = enlarged(sample, Max(2 * sample->slots, FIRST_SLOTS));
	}
	return sample;
}

static void
count_rows(Sample *sample, uint64 hash, int64 count)
{
	sample->rows = state_add_counts(sample->rows, count);
	if (sample->has_sketch)
		sketch_add(own_sketch(sample), hash, count);
}

Sample *
sample_start(const Sample *sample, const SampleSetup *setup)
{
	Sample shape = {.skipped = sample ? sample->skipped : 0,
	                .seed = setup->seed,
	                .highest_hash = PG_UINT64_MAX,
	                .features = setup->features,
	                .outcomes = setup->outcomes,
	                .options_key_size = setup->options_key_size,
	                .options_text_size = (int32) strlen(setup->options_text) + 1};
	double memory = Min(max_memory_bytes(), 1.5 * MaxAllocSize);
	double fitting = memory / (COPIES_IN_MEMORY * slot_size(&shape) + TRAINING_BYTES_PER_ROW);
	Sample *started = state_new(&sample_kind, slot_offset(&shape, 0));

	shape.header = started->header;
	shape.capacity = (int32) Min(setup->max_rows, fitting);
	*started = shape;
	memcpy(started->data, setup->options_key, shape.options_key_size);
	memcpy(started->data + shape.options_key_size, setup->options_text, shape.options_text_size);
	return started;
}

/* Copies and hashes. The terms are independent, so the processor overlaps them. */
static inline uint64
copy_values(double *to, const double *from, int count, uint64 *salt)
{
	uint64 sum = 0;

	for (int i = 0; i < count; i++)
	{
		uint64 bits;

		to[i] = from[i] + 0.0; /* -0 is 0 */
		memcpy(&bits, &to[i], sizeof(bits));
		sum += hash_mix(bits + (*salt += RANDOM_STRIDE));
	}
	return sum;
}

Sample *
sample_add(Sample *sample, const double *features, const double *utility, const double *loss)
{
	sample = with_free_slot(sample);

	Slot *slot = slot_at(sample, sample->used);
	double *values = slot->values + sample->features;
	uint64 salt = hash_mix(sample->seed);
	uint64 sum = copy_values(slot->values, features, sample->features, &salt);

	sum += copy_values(values, utility, sample->outcomes, &salt);
	sum += copy_values(values + sample->outcomes, loss, sample->outcomes, &salt);
	slot->hash = hash_mix(sum);
	slot->count = 1;
	count_rows(sample, slot->hash, 1);
	sample->used += is_wanted(sample, slot->hash);
	return sample;
}

void
sample_check_shape(const Sample *sample, const Vector *features, const Vector *utility)
{
	vector_check_length(features, "features", sample->features, "earlier rows have");
	vector_check_length(utility, "utility", sample->outcomes, "earlier rows have");
}

void
sample_check_options(const Sample *sample, const void *key, int key_size)
{
	if (key_size != sample->options_key_size || memcmp(key, sample->data, key_size) != 0)
		reject_changed_argument("options");
}

const char *
sample_options_text(const Sample *sample)
{
	return sample->data + sample->options_key_size;
}

void *
sample_merge(void *state, const void *other_state)
{
	Sample *sample = state;
	const Sample *other = other_state;
	int64 skipped = state_add_counts(sample->skipped, other->skipped);

	if (sample->rows == 0)
		sample = memcpy(palloc(VARSIZE(other)), other, VARSIZE(other));
	sample->skipped = skipped;
	if (sample != state || other->rows == 0)
		return sample;

	sample_check_options(sample, other->data, other->options_key_size);
	sample_check_shape(sample, &(Vector){.length = other->features},
	                   &(Vector){.length = other->outcomes});

	/* Servers can differ in envyfree.max_memory. */
	sample->capacity = Min(sample->capacity, other->capacity);
	if (other->has_sketch)
	{
		if (!sample->has_sketch)
			sample = enlarged(sample, PG_INT32_MAX);
		sample->rows = state_add_counts(sample->rows, other->rows);
		sample->highest_hash = Min(sample->highest_hash, other->highest_hash);
		for (int level = 0; level < SKETCH_DEPTH; level++)
			for (int i = 0; i < SKETCH_WIDTH; i++)
				own_sketch(sample)->counts[level][i] += own_sketch(other)->counts[level][i];
	}
	for (int i = 0; i < other->used; i++)
	{
		const Slot *slot = slot_at(other, i);

		CHECK_FOR_INTERRUPTS();
		sample = with_free_slot(sample);
		if (!other->has_sketch)
			count_rows(sample, slot->hash, slot->count);
		if (is_wanted(sample, slot->hash))
			memcpy(slot_at(sample, sample->used++), slot, slot_size(sample));
	}
	return sample;
}

static bool
is_between(int value, int lowest, int highest)
{
	return value >= lowest && value <= highest;
}

static bool
layout_is_valid(const Sample *sample, size_t size)
{
	if (!is_between(sample->features, 1, MAX_FEATURES) ||
	    !is_between(sample->outcomes, 1, MAX_OUTCOMES) ||
	    !is_between(sample->capacity, 1, SAMPLE_MAX_ROWS) ||
	    !is_between(sample->used, 1, sample->slots) || sample->options_key_size < 0 ||
	    sample->options_text_size < 1 ||
	    sample_size(sample, sample->slots, sample->has_sketch) > size)
		return false;
	if (sample->has_sketch ? sample->slots < most_slots(sample)
	                       : sample->highest_hash != PG_UINT64_MAX)
		return false;

	const char *text = sample_options_text(sample);
	int length = sample->options_text_size - 1;

	return text[length] == '\0' && pg_verifymbstr(text, length, true);
}

static bool
sample_is_valid(const void *state, size_t size)
{
	const Sample *sample = state;
	int64 uncounted = sample->rows;

	if (!state_count_is_valid(sample->rows) || !state_count_is_valid(sample->skipped))
		return false;
	if (sample->rows == 0)
		return true;
	if (!layout_is_valid(sample, size))
		return false;
	for (int i = 0; i < sample->used; i++)
	{
		const Slot *slot = slot_at(sample, i);

		CHECK_FOR_INTERRUPTS();
		if (slot->count < 1 || slot->count > uncounted)
			return false;
		uncounted -= slot->count;
		for (int k = 0; k < row_length(sample); k++)
			if (!isfinite(slot->values[k]))
				return false;
	}
	return sample->has_sketch || uncounted == 0;
}

const StateKind sample_kind = {STATE_TAG('f', 'i', 't', 1), sizeof(Sample), sample_is_valid,
                               .allows_for_copies = true};
STATE_REGISTER(sample_kind)
