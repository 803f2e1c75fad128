/* A grudge is one person's envy of one distinct lottery: it stands for a pair with each holder. */
#ifndef ENVYFREE_ENVY_GRUDGES_H
#define ENVYFREE_ENVY_GRUDGES_H

#include "envy/population.h"

typedef struct Grudge
{
	double envy;
	Datum envier;
	int lottery;
} Grudge;

/* Enough grudges to hold the worst `top` pairs, or all of them if `top` is 0. */
extern Grudge *find_grudges(Population *population, double tolerance, int64 top, int64 *count);

#endif
