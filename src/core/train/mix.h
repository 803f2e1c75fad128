/* A mix is a mixture while it is being trained: in single precision, on standardised features. */
#ifndef ENVYFREE_CORE_TRAIN_MIX_H
#define ENVYFREE_CORE_TRAIN_MIX_H

#include <stddef.h>

#include "core/base/shares.h"
#include "core/train/scaling.h"

/* Linear classifiers and, with the weight that follows theirs, the scaling's constant. */
typedef struct Mix
{
	int count;
	size_t size;         /* of one classifier's coefficients */
	float *coefficients; /* [classifier][outcome][width] */
	double weights[];
} Mix;

/* Mean loss, plus lambda times the mean of envy beyond the tolerance. In training's units. */
typedef struct Goal
{
	double lambda;
	double tolerance;
	const ShareBounds *shares; /* or NULL */
	bool is_deterministic;     /* one component has all the weight */
	bool omits_constant;
} Goal;

static inline Goal
goal_at(const Goal *goal, double lambda)
{
	Goal priced = *goal;

	priced.lambda = lambda;
	return priced;
}

/*
 * The size of a typical person's part of the objective, by which gradients are divided. The factor
 * 0.05 is the share of pairs that are taken to be envious. Never 0.
 */
static inline double
objective_scale(const Goal *goal, const Scaling *scaling)
{
	return scaling->loss.typical + 0.05 * goal->lambda * scaling->utility.typical + 1e-12;
}

/* All its weight is on the constant. */
extern Mix *mix_new(const Scaling *scaling, int count);

/* The classifiers of several mixes, each mix with an equal share of the weight. */
extern Mix *mix_join(const Scaling *scaling, Mix *const *mixes, int count);

/* For the join of two mixes: gives the second this share of the weight. */
extern void mix_blend(Mix *joined, const Mix *first, const Mix *second, double share);

/* Whether a component, which may be the last, reads no feature. */
extern bool mix_is_constant(const Scaling *scaling, const Mix *mix, int component);

/* How many classifiers read features and have weight. */
extern int mix_used_count(const Scaling *scaling, const Mix *mix);

/* Drops a classifier and gives its weight to the rest. The last classifier takes its place. */
extern void mix_drop(Mix *mix, int classifier);

extern void mix_free(Mix *mix);

static inline float *
mix_classifier(const Mix *mix, int classifier)
{
	return mix->coefficients + classifier * mix->size;
}

#endif
