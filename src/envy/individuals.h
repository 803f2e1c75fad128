/* envy_individuals: the envy that each person feels and attracts. */
#ifndef ENVYFREE_ENVY_INDIVIDUALS_H
#define ENVYFREE_ENVY_INDIVIDUALS_H

#include "envy/population.h"
#include "pg/result.h"

/* Writes the rows of envy_individuals. The population has people, and their ids. */
extern void write_individuals(ResultBuilder *result, Population *population, double tolerance);

#endif
