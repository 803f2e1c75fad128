/*
 * A random sample of people and their lotteries, for an audit that is too large to count exactly.
 *
 * Each person gets a random key, and those with the lowest are kept. So two samples merge, and one
 * can shrink. Copies of a row must get keys of their own, so the keys come from a chain of hashes
 * over all rows so far: the same rows in the same order give the same sample. It is flat, so that
 * it can lie inside an aggregate's state.
 */
#ifndef ENVYFREE_CORE_ENVY_RESERVOIR_H
#define ENVYFREE_CORE_ENVY_RESERVOIR_H

#include "core/envy/person.h"

/* As independent pairs, they keep a rate's interval within 0.005 to either side. */
#define MAX_SAMPLED_PEOPLE 80000

typedef struct Reservoir
{
	int32_t outcomes;
	int32_t capacity;
	int64_t count; /* up to a quarter more, between trims */
	uint64_t chain;
	double threshold; /* nobody with a key under it has been dropped */
	double rows[];    /* each a key, a person and a lottery */
} Reservoir;

static inline size_t
reservoir_row_size(int outcomes)
{
	return 1 + person_size(outcomes) + outcomes;
}

static inline const double *
sampled_lottery(const double *person, int outcomes)
{
	return person + person_size(outcomes);
}

/* The most people that fit into so many bytes, up to `most`. */
extern int reservoir_capacity(int outcomes, double bytes, int most);
extern size_t reservoir_size(int outcomes, int capacity);

/* Needs reservoir_size() bytes at `reservoir`. */
extern void reservoir_init(Reservoir *reservoir, int outcomes, int capacity, uint64_t seed);

/* `person` is as in person.h. The lottery need not sum to exactly 1. */
extern void reservoir_add(Reservoir *reservoir, const double *person, const double *lottery);
extern void reservoir_merge(Reservoir *reservoir, const Reservoir *other);

/* Afterwards it needs only the size for this lower capacity. */
extern void reservoir_shrink(Reservoir *reservoir, int capacity);

extern bool reservoir_is_valid(const Reservoir *reservoir, size_t size);

/* People in random order. Each is followed by their lottery. */
typedef struct SampledPeople
{
	int outcomes;
	int count;
	const double **persons;
} SampledPeople;

extern SampledPeople reservoir_people(const Reservoir *reservoir);

#endif
