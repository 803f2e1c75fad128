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

/* The price of envy at which hyperparameters are chosen for a whole range of prices. */
#define MIDDLE_LAMBDA 3

typedef enum Effort
{
	EFFORT_FULL,
	EFFORT_QUICK,
	EFFORT_DRAFT, /* a little worse, for comparing goals */
	EFFORT_RULES  /* no descent, only the simple rules */
} Effort;

typedef struct Training
{
	Method method;
	const Scaling *scaling;
	People people;
	int components;     /* that a descent starts with */
	int max_components; /* in a result, beside constants */
	bool optimize_weights;
	Effort effort;
	Random random;
	Mix *constant; /* from best_constant() */

	/* direct_tune() sets these. */
	Hyperparameters hyperparameters;
	bool prefers_rules;
	double validated; /* the objective less the constant's */
	bool beats_constant;
} Training;

/* The cheapest mix that reads no feature: under bounds on shares, one lottery for everyone. */
extern Mix *best_constant(Training *training, const Goal *goal);

/* Chooses the direct method's hyperparameters by validation. */
extern void direct_tune(Training *training, const Goal *goal);

/* Makes a mix that was fitted to some of the people keep to the bounds on shares. Frees it. */
extern Mix *direct_reweigh(Training *training, const Goal *goal, Mix *mix);

extern Mix *direct_fit(Training *training, const Goal *goal);
extern Mix *convex_fit(Training *training, const Goal *goal);

static inline Mix *
method_fit(Training *training, const Goal *goal)
{
	return training->method == METHOD_DIRECT ? direct_fit(training, goal)
	                                         : convex_fit(training, goal);
}

#endif
