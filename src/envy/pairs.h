/* envy_pairs: who envies whom, worst first. */
#ifndef ENVYFREE_ENVY_PAIRS_H
#define ENVYFREE_ENVY_PAIRS_H

#include "envy/population.h"
#include "pg/result.h"

/* Writes the rows of envy_pairs; a `top` of 0 is all. The population has people, and their ids. */
extern void write_pairs(ResultBuilder *result, Population *population, double tolerance, int64 top);

#endif
