/* From a sample to a stored model that describes its own training. */
#ifndef ENVYFREE_TRAIN_FIT_H
#define ENVYFREE_TRAIN_FIT_H

#include "train/options.h"
#include "train/sample.h"

/* Call it inside a job. */
extern Model *fit_sample(const Sample *sample, const FitOptions *options);

#endif
