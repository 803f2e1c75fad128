/*
 * Certification: the cheapest model whose envy rate on new people is under a limit, with a stated
 * confidence.
 *
 * Blending two mixes moves the loss, and every pair's envy, along a straight line. So a chain of
 * mixes, from the constant to ever cheaper ones, is a path along which the loss falls and the rate
 * of envy above the tolerance tends to rise. The training rows alone choose the chain, and stops on
 * it at which the rate seems to rise by small steps. The held-out people then test the stops in
 * order, with envy_rate_bound(), and the last one before the first failure is returned.
 *
 * The order was fixed beforehand, so a model that breaks the limit is returned only if the first
 * such model passes. That is one test, and it needs no correction for the others.
 */
#ifndef ENVYFREE_CORE_TRAIN_CERTIFY_H
#define ENVYFREE_CORE_TRAIN_CERTIFY_H

#include "core/envy/envy.h"
#include "core/train/method.h"

typedef struct EnvyLimit
{
	double rate;
	double tolerance; /* in the user's units */
	double confidence;
} EnvyLimit;

/* The fewest held-out people who can certify the limit, even for a model that causes no envy. */
extern double people_to_certify(const EnvyLimit *limit);

/* People who are used for the certificate alone. */
typedef struct Holdout
{
	int people;
	EnvyTotals (*envy)(const Mix *mix, void *context); /* as the stored model would cause it */
	void *context;
} Holdout;

/*
 * `goal` has the tolerance in training's units. `lambda` gets that of the last mix in the blend, or
 * NaN. The result is NULL if not even the first stop passes, as eligibility or bounds can make it.
 */
extern Mix *certified_fit(Training *training, const Goal *goal, const Holdout *holdout,
                          const EnvyLimit *limit, double *lambda);

#endif
