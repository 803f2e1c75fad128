/* From a mix to a mixture of version 1, whose features are the inputs. */
#ifndef ENVYFREE_TRAIN_MIX_MODEL_H
#define ENVYFREE_TRAIN_MIX_MODEL_H

#include "core/train/mix.h"
#include "model/model.h"

/* Its components are those with weight, the heaviest first. */
extern Model *mix_to_model(const Mix *mix, const Scaling *scaling);

#endif
