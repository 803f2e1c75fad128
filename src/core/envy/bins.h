/* The bins of the envy histogram, and the counting of pairs into them. */
#ifndef ENVYFREE_CORE_ENVY_BINS_H
#define ENVYFREE_CORE_ENVY_BINS_H

#include <stddef.h>

#include "core/envy/person.h"

/* Bins of equal width from `low` up. Each takes in its upper edge, and the first its lower too. */
typedef struct Bins
{
	int count;
	double low;
	double per_unit;
} Bins;

/*
 * The position of an envy of 0, counted in bins. It is shifted by the person's slack, so that an
 * envy on an edge is a tie, as it is for the envy rate.
 */
static inline double
bins_origin(const Bins *bins, double slack)
{
	return -(bins->low + slack) * bins->per_unit - ENVY_SLACK;
}

/*
 * The number of counters. With few bins there is one for each two bins (a, b), so that one
 * increment counts two pairs of people.
 */
extern size_t bins_cell_count(const Bins *bins);

/* `found` has the bins of WALK_BLOCK people's envy for each lottery. */
extern void bins_add(const Bins *bins, int64_t *cells, const int32_t *found, const double *holders,
                     int lotteries);

/* How many pairs the cells have in one bin. */
extern int64_t bins_pairs(const Bins *bins, const int64_t *cells, int bin);

#endif
