/* Mixes as stored models, and how those do on people: scored and audited exactly as in SQL. */
#ifndef ENVYFREE_TRAIN_TRIAL_H
#define ENVYFREE_TRAIN_TRIAL_H

#include "envy/envy.h"
#include "model/model.h"
#include "train/mix.h"

/* For raw features, the heaviest component first, and without those that have no weight. */
extern Model *mix_to_model(const Mix *mix, const Scaling *scaling, const ModelDetails *details);

/* In the user's units. */
typedef struct Trial
{
	double loss;
	EnvyTotals envy;
} Trial;

extern Trial trial_run(const Model *model, const People *people, double tolerance);

extern double constant_loss(const People *people, int outcome);

#endif
