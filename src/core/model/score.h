/*
 * Scoring. Every sum runs in the order of the features, and vectors run across outcomes or points,
 * so each kernel gives the same bits. Outcomes, components and points are numbered from 0.
 */
#ifndef ENVYFREE_CORE_MODEL_SCORE_H
#define ENVYFREE_CORE_MODEL_SCORE_H

#include "core/model/layout.h"

/* In place of a choice, when a score or distance does not fit in a double. */
#define SCORE_OVERFLOW (-1)

/*
 * The choices of `count` components from `first` on: the outcome with the highest
 * ((intercept + c[0] * x[0]) + c[1] * x[1]) + ..., and the lowest outcome among ties. `eligible`
 * is NULL, or else true for at least one outcome, and then only those can be chosen.
 */
extern void mixture_choose(const Model *model, const double *inputs, const bool *eligible,
                           int first, int count, int *choices);

/* The nearest point, and the first among ties. */
extern void neighbors_find(const Model *model, const double *features, int *point,
                           double *squared_distance);

#endif
