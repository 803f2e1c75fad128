/*
 * The two training methods: direct descent on the objective, and the published convex relaxation.
 */
#ifndef ENVYFREE_CORE_TRAIN_METHOD_H
#define ENVYFREE_CORE_TRAIN_METHOD_H

#include "core/train/descent.h"

/*
 * Scoring on more people than this does not improve a few weights, or a choice among a few mixes.
 */
#define MAX_SCORED_PEOPLE 16384

typedef enum Method
{
	METHOD_DIRECT,
	METHOD_CONVEX
} Method;

typedef struct Training
{
	Method method;
	const Scaling *scaling;
	People people;
	int components;
	bool optimize_weights;
	bool is_draft; /* quicker and a little worse, for comparing goals */
	Random random;
	Hyperparameters hyperparameters; /* the direct method's */
} Training;

/*
 * Sets training->hyperparameters by validation. Returns whether it clearly beat the best constant.
 */
extern bool direct_tune(Training *training, const Goal *goal);

extern Mix *direct_fit(Training *training, const Goal *goal);
extern Mix *convex_fit(Training *training, const Goal *goal);

static inline Mix *
method_fit(Training *training, const Goal *goal)
{
	return training->method == METHOD_DIRECT ? direct_fit(training, goal)
	                                         : convex_fit(training, goal);
}

#endif
