/* Least squares predictions of each outcome's utility and loss from the inputs, in training's
 * units. */
#ifndef ENVYFREE_CORE_TRAIN_REGRESSION_H
#define ENVYFREE_CORE_TRAIN_REGRESSION_H

#include "core/train/scaling.h"

/* The targets are those of scaled_target(). */
typedef struct Regression
{
	float *coefficients; /* [target][width]; NULL if there are too few people or too many inputs */
	double *variances;   /* of each target's coefficients, if the inputs were uncorrelated */
} Regression;

extern Regression regression_fit(const Scaling *scaling, const People *people);
extern void regression_free(Regression *regression);

extern double regression_predict(const Regression *regression, const Scaling *scaling,
                                 const double *features, int target);

/*
 * Shrinks the inputs that say nothing of utility or loss. A descent then needs large coefficients
 * to use them, which weight decay holds back.
 */
extern void shrink_idle_inputs(Scaling *scaling, const People *people);

#endif
