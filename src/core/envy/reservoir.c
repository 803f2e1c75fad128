#include "core/envy/reservoir.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/random.h"
#include "core/base/sort.h"

#define MIN_CAPACITY 4

static int64_t
slots_for(int capacity)
{
	return (int64_t) capacity + capacity / 4 + 1;
}

int
reservoir_capacity(int outcomes, double bytes, int most)
{
	double fitting = bytes / (double) (reservoir_row_size(outcomes) * sizeof(double)) / 1.25;

	return (int) fmax(MIN_CAPACITY, fmin(fitting, most));
}

size_t
reservoir_size(int outcomes, int capacity)
{
	return sizeof(Reservoir) + slots_for(capacity) * reservoir_row_size(outcomes) * sizeof(double);
}

void
reservoir_init(Reservoir *reservoir, int outcomes, int capacity, uint64_t seed)
{
	*reservoir = (Reservoir){outcomes, capacity, 0, seed, 1};
}

static inline double *
row_at(const Reservoir *reservoir, int64_t number)
{
	return (double *) reservoir->rows + number * reservoir_row_size(reservoir->outcomes);
}

/* The key of the first row that there is no room for. */
static double
find_threshold(const Reservoir *reservoir)
{
	if (reservoir->count <= reservoir->capacity)
		return reservoir->threshold;

	double *keys = WORK_ALLOC(double, reservoir->count);

	for (int64_t i = 0; i < reservoir->count; i++)
		keys[i] = *row_at(reservoir, i);
	sort_numbers(keys, reservoir->count);

	double threshold = fmin(keys[reservoir->capacity], reservoir->threshold);

	work_free(keys);
	return threshold;
}

static void
trim(Reservoir *reservoir)
{
	int64_t kept = 0;

	reservoir->threshold = find_threshold(reservoir);
	for (int64_t i = 0; i < reservoir->count; i++)
		if (*row_at(reservoir, i) < reservoir->threshold)
			memmove(row_at(reservoir, kept++), row_at(reservoir, i),
			        reservoir_row_size(reservoir->outcomes) * sizeof(double));
	reservoir->count = kept;
}

/* NULL if the key is too high. */
static inline double *
room_for(Reservoir *reservoir, double key)
{
	if (key < reservoir->threshold && reservoir->count == slots_for(reservoir->capacity))
		trim(reservoir);
	return key < reservoir->threshold ? row_at(reservoir, reservoir->count++) : NULL;
}

void
reservoir_add(Reservoir *reservoir, const double *person, const double *lottery)
{
	int outcomes = reservoir->outcomes;
	double total = 0;
	uint64_t content = 0;

	for (int y = 0; y < outcomes; y++)
	{
		uint64_t bits;

		memcpy(&bits, &person[y], sizeof(bits));
		content = 3 * content + bits;
		total += lottery[y];
	}
	reservoir->chain = hash_mix(reservoir->chain + RANDOM_STRIDE + content);

	double key = hash_to_unit(reservoir->chain);
	double *row = room_for(reservoir, key);

	if (!row)
		return;
	*row++ = key;
	memcpy(row, person, person_size(outcomes) * sizeof(double));
	for (int y = 0; y < outcomes; y++)
		row[person_size(outcomes) + y] = lottery[y] / total;
}

void
reservoir_merge(Reservoir *reservoir, const Reservoir *other)
{
	reservoir->chain = hash_mix(reservoir->chain + RANDOM_STRIDE) + other->chain;
	reservoir->threshold = fmin(reservoir->threshold, other->threshold);
	for (int64_t i = 0; i < other->count; i++)
	{
		double *row = room_for(reservoir, *row_at(other, i));

		work_check_interrupts();
		if (row)
			memcpy(row, row_at(other, i), reservoir_row_size(other->outcomes) * sizeof(double));
	}
}

void
reservoir_shrink(Reservoir *reservoir, int capacity)
{
	reservoir->capacity = capacity;
	trim(reservoir);
}

bool
reservoir_is_valid(const Reservoir *reservoir, size_t size)
{
	if (size < sizeof(Reservoir) || reservoir->outcomes < 1 || reservoir->outcomes > MAX_OUTCOMES ||
	    reservoir->capacity < MIN_CAPACITY || reservoir->capacity > MAX_SAMPLED_PEOPLE ||
	    reservoir_size(reservoir->outcomes, reservoir->capacity) > size || reservoir->count < 0 ||
	    reservoir->count > slots_for(reservoir->capacity))
		return false;
	for (int64_t i = 0; i < reservoir->count; i++)
		if (!(*row_at(reservoir, i) >= 0))
			return false;
	return true;
}

SampledPeople
reservoir_people(const Reservoir *reservoir)
{
	SampledPeople people = {reservoir->outcomes, 0, WORK_ALLOC(const double *, reservoir->count)};
	double threshold = find_threshold(reservoir);

	for (int64_t i = 0; i < reservoir->count; i++)
		if (*row_at(reservoir, i) < threshold)
			people.persons[people.count++] = row_at(reservoir, i) + 1;
	random_shuffle(&(Random){reservoir->chain}, people.persons, people.count);
	return people;
}
