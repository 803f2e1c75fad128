/* Moves a classifier's intercepts until it keeps to the bounds on shares by itself. */
#ifndef ENVYFREE_CORE_TRAIN_QUOTAS_H
#define ENVYFREE_CORE_TRAIN_QUOTAS_H

#include "core/base/shares.h"
#include "core/train/tiles.h"

/* As far as it can: people with equal scores move together. */
extern void shift_to_shares(float *coefficients, const Tiles *tiles, const ShareBounds *bounds);

#endif
