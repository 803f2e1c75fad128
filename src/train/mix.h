/* A mixture while it is being trained, and what training is after. */
#ifndef ENVYFREE_TRAIN_MIX_H
#define ENVYFREE_TRAIN_MIX_H

#include <stddef.h>

#include "train/scaling.h"

/* Linear classifiers and, with the weight that follows theirs, a constant. */
typedef struct Mix
{
	int count;
	int constant;
	size_t size;         /* of one classifier's coefficients */
	float *coefficients; /* [classifier][outcome][width] */
	double weights[];
} Mix;

/* Mean loss, plus lambda times the mean of envy beyond the tolerance. In training's units. */
typedef struct Goal
{
	double lambda;
	double tolerance;
} Goal;

/* How much a typical person's outcome matters to a trained mix, where few envy. Never 0. */
static inline double
goal_stakes(const Goal *goal, const Scaling *scaling)
{
	return scaling->loss.typical + 0.05 * goal->lambda * scaling->utility.typical + 1e-12;
}

/* All its weight is on the constant. */
extern Mix *mix_new(const Scaling *scaling, int count, int constant);

/* The classifiers of several mixes, each mix with an equal share of the weight. */
extern Mix *mix_join(const Scaling *scaling, Mix *const *mixes, int count);

/* Drops a classifier and gives its weight to the rest. The last classifier takes its place. */
extern void mix_drop(Mix *mix, int classifier);

extern void mix_free(Mix *mix);

static inline float *
mix_classifier(const Mix *mix, int classifier)
{
	return mix->coefficients + classifier * mix->size;
}

#endif
