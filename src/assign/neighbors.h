/* Fits an ef_neighbors model: the exact allocation of a sample, with figures on held-out rows. */
#ifndef ENVYFREE_ASSIGN_NEIGHBORS_H
#define ENVYFREE_ASSIGN_NEIGHBORS_H

#include "assign/assign_state.h"
#include "model/model.h"

typedef struct NeighborsOptions
{
	double tolerance;
	ModelDetails names;
} NeighborsOptions;

/* The state must have people. */
extern Model *neighbors_fit(const AssignState *state, const NeighborsOptions *options);

#endif
