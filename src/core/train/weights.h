/* The weights' linear program: with the classifiers fixed, the best weights for them. */
#ifndef ENVYFREE_CORE_TRAIN_WEIGHTS_H
#define ENVYFREE_CORE_TRAIN_WEIGHTS_H

#include "core/train/mix.h"
#include "core/train/tiles.h"

/* Rough weights are enough to rank components and goals by. */
#define WEIGHTS_ROUGH_GAP 1e-2
#define WEIGHTS_FINE_GAP 1e-5

/*
 * Improves the mix's weights, the constant's included, until the objective is within `gap` (a share
 * of it) of the least. Returns the objective.
 */
extern double optimize_weights(Mix *mix, const Tiles *tiles, const Goal *goal, double gap);

/* Gives all the weight to the component that does best alone. */
extern void keep_best_component(Mix *mix, const Tiles *tiles, const Goal *goal);

#endif
