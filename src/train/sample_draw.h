/* From a sample's distinct rows and their counts to a shuffled list of people. */
#ifndef ENVYFREE_TRAIN_SAMPLE_DRAW_H
#define ENVYFREE_TRAIN_SAMPLE_DRAW_H

#include "core/train/people.h"
#include "train/sample.h"

/* Up to `capacity` people. They point into the sample. */
extern People sample_draw(const Sample *sample);

#endif
