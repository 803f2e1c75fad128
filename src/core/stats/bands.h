/* Cuts numbers into bands of about equal size. Equal numbers stay together. */
#ifndef ENVYFREE_CORE_STATS_BANDS_H
#define ENVYFREE_CORE_STATS_BANDS_H

#include "core/base/sort.h"

typedef struct Bands
{
	int count;
	double *lowest; /* number in each */
	double *highest;
} Bands;

/* Sorts the numbers. With at most `most` different ones, each has a band. */
extern Bands bands_of(double *numbers, size_t count, int most);

static inline int
band_of(const Bands *bands, double number)
{
	return count_below(bands->highest, bands->count - 1, number);
}

#endif
