/* The two ways to train. */
#ifndef ENVYFREE_TRAIN_METHOD_H
#define ENVYFREE_TRAIN_METHOD_H

#include "train/descent.h"

/* More people than this do not improve a few weights, or a choice among a few mixes. */
#define ENOUGH_TO_JUDGE 16384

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
	Recipe recipe; /* the direct method's */
} Training;

/* Sets training->recipe by validation. Returns whether it clearly beat the best constant. */
extern bool direct_choose_recipe(Training *training, const Goal *goal);

extern Mix *direct_fit(Training *training, const Goal *goal);
extern Mix *convex_fit(Training *training, const Goal *goal);

static inline Mix *
method_fit(Training *training, const Goal *goal)
{
	return training->method == METHOD_DIRECT ? direct_fit(training, goal)
	                                         : convex_fit(training, goal);
}

#endif
