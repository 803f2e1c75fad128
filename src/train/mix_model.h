/* Turns a trained mix into a stored ef_mixture. */
#ifndef ENVYFREE_TRAIN_MIX_MODEL_H
#define ENVYFREE_TRAIN_MIX_MODEL_H

#include "core/train/mix.h"
#include "model/model.h"

/* For raw features, the heaviest component first, and without those that have no weight. */
extern Model *mix_to_model(const Mix *mix, const Scaling *scaling, const ModelDetails *details);

#endif
