/* The trade-off between loss and envy: a model for each of several prices, judged on held-out
 * people. */
#ifndef ENVYFREE_TRAIN_FRONTIER_H
#define ENVYFREE_TRAIN_FRONTIER_H

#include "pg/result.h"
#include "train/fit.h"

extern void write_frontier(ResultBuilder *result, const FitData *data, const FitOptions *options);

#endif
