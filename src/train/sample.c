#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/base/random.h"
#include "pg/settings.h"
#include "train/sample.h"

#define FIRST_SLOTS 8
#define PERSON_BITS 40

/*
 * The memory for each kept row, in slots: the state with its spare slots, the states that wait to
 * be merged into it, and the copies that training makes.
 */
#define COPIES_IN_MEMORY 6
#define TRAINING_BYTES_PER_ROW 300

static size_t
slot_size(const Sample *sample)
{
	return sizeof(SampleSlot) + sample_row_length(sample) * sizeof(double);
}

static size_t
slot_offset(const Sample *sample, int slot)
{
	return sizeof(Sample) + DOUBLEALIGN((size_t) sample->options_size) + slot * slot_size(sample);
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

static SampleSlot *
slot_at(const Sample *sample, int slot)
{
	return (SampleSlot *) ((char *) sample + slot_offset(sample, slot));
}

/* A quarter more than the capacity, so that compact() runs seldom. */
static int
max_slots(const Sample *sample)
{
	return sample->capacity + sample->capacity / 4 + 2 * MAX_COMMON_ROWS;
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
	size_t value_bytes = sample_row_length(sample) * sizeof(double);
	int count = 0;

	for (int i = 0; i < sample->used; i++)
	{
		const SampleSlot *slot = slot_at(sample, i);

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
	int most = sample->has_sketch ? sample->capacity + MAX_COMMON_ROWS : count;

	if (sample->has_sketch && count > sample->capacity)
		sample->highest_hash = Min(sample->highest_hash, rows[sample->capacity - 1].hash);
	for (int i = 0; i < sample->used; i++)
		slot_at(sample, i)->count = 0;
	for (int i = 0, kept = 0; i < count && kept < most; i++)
		if (is_wanted(sample, rows[i].hash))
		{
			((SampleSlot *) rows[i].slot)->count = rows[i].count;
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

/*
 * Grows a sample that has no sketch yet. At its largest size it gets one, since rows will be
 * dropped.
 */
static Sample *
enlarged(Sample *sample, int slots)
{
	bool is_largest = slots >= max_slots(sample);

	if (is_largest)
		slots = Max(max_slots(sample), sample->slots);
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
sample_start(const Sample *sample, FitShape shape, int max_rows, uint64 seed)
{
	Sample head = {.skipped = sample->skipped,
	               .seed = seed,
	               .highest_hash = PG_UINT64_MAX,
	               .features = shape.features,
	               .outcomes = shape.outcomes,
	               .extras = shape.extras,
	               .options_size = (int32) strlen(shape.options) + 1};
	double memory = Min(max_memory_bytes(), 1.5 * MaxAllocSize);
	double fitting = memory / (COPIES_IN_MEMORY * slot_size(&head) + TRAINING_BYTES_PER_ROW);
	Sample *started = state_new(&sample_kind, slot_offset(&head, 0));

	head.header = started->header;
	head.capacity = (int32) Min(max_rows, fitting);
	*started = head;
	memcpy(started->data, shape.options, head.options_size);
	return started;
}

Sample *
sample_add(Sample *sample, const double *row, double person)
{
	sample = with_free_slot(sample);

	SampleSlot *slot = slot_at(sample, sample->used);
	uint64 salt = hash_mix(sample->seed);
	uint64 sum = 0;

	/* The terms are independent, so the processor overlaps them. */
	for (int i = 0, length = sample_row_length(sample); i < length; i++)
	{
		double value = isnan(row[i]) ? NAN : row[i] + 0.0; /* one NaN, and one 0 */
		uint64 bits;

		memcpy(&bits, &value, sizeof(bits));
		slot->values[i] = value;
		sum += hash_mix(bits + (salt += RANDOM_STRIDE));
	}
	slot->hash = hash_mix(sum);
	if (!isnan(person))
		slot->hash = hash_mix((uint64) (person * 0x1p53) + salt) << (64 - PERSON_BITS) |
		             slot->hash >> PERSON_BITS;
	slot->count = 1;
	count_rows(sample, slot->hash, 1);
	sample->used += is_wanted(sample, slot->hash);
	return sample;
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

	fit_check_shape(sample_shape(other), sample_shape(sample));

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
		const SampleSlot *slot = slot_at(other, i);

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
	    !is_between(sample->outcomes, 1, MAX_OUTCOMES) || sample->extras != 0 ||
	    !is_between(sample->capacity, 1, SAMPLE_MAX_ROWS) ||
	    !is_between(sample->used, 1, sample->slots) || sample->options_size < 1 ||
	    sample_size(sample, sample->slots, sample->has_sketch) > size)
		return false;
	if (sample->has_sketch ? sample->slots < max_slots(sample)
	                       : sample->highest_hash != PG_UINT64_MAX)
		return false;

	const char *text = sample->data;
	int length = sample->options_size - 1;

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
		const SampleSlot *slot = slot_at(sample, i);

		CHECK_FOR_INTERRUPTS();
		if (slot->count < 1 || slot->count > uncounted)
			return false;
		uncounted -= slot->count;
		for (int k = 0; k < sample_row_length(sample); k++)
			if (k < sample->features ? isinf(slot->values[k]) : !isfinite(slot->values[k]))
				return false;
	}
	return sample->has_sketch || uncounted == 0;
}

const StateKind sample_kind = {STATE_TAG('f', 'i', 't', 2), sizeof(Sample), sample_is_valid,
                               .allows_for_copies = true};
STATE_REGISTER(sample_kind)
