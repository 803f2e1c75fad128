/* The weights' linear program: with the classifiers fixed, the best weights for them. */
#ifndef ENVYFREE_TRAIN_WEIGHTS_H
#define ENVYFREE_TRAIN_WEIGHTS_H

#include "train/mix.h"
#include "train/tiles.h"

/*
 * Improves the mix's weights, the constant's included, until the objective is within `gap` (a share
 * of it) of the least. Returns the objective.
 */
extern double optimize_weights(Mix *mix, const Tiles *tiles, const Goal *goal, double gap);

#endif
