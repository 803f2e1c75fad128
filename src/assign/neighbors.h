/* From a roster to an ef_neighbors model. */
#ifndef ENVYFREE_ASSIGN_NEIGHBORS_H
#define ENVYFREE_ASSIGN_NEIGHBORS_H

#include "assign/roster.h"
#include "model/model.h"

typedef struct NeighborsOptions
{
	double tolerance;
	ModelDetails names;
} NeighborsOptions;

/* The roster must have people. */
extern Model *neighbors_fit(const Roster *roster, const NeighborsOptions *options);

#endif
