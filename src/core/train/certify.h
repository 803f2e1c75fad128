/*
 * Certification: the cheapest model whose envy rate on new people is under a limit, with a stated
 * confidence.
 *
 * A constant outcome causes no envy. Give a trained mix the share s of the weight, and the best
 * constant the rest. Then every pair's envy, and the loss that is saved against the constant, are
 * s times the mix's own. So each mix is the end of a path from the constant, along which the loss
 * falls and the rate of envy above the tolerance rises.
 *
 * The training rows alone choose a few such paths, one for each of several lambdas, and join them
 * into one sequence of ever cheaper models. The held-out rows then test that sequence in order.
 * With n people and a measured rate r, a model passes if every rate q >= limit has
 *
 *     floor(n / 2) kl(r, q) >= ln(2 / (1 - confidence)),   and r < limit
 *
 * and the last model before the first failure is returned. The order was fixed beforehand, so a
 * model that breaks the limit is returned only if the first such model passes. That is one test,
 * and it needs no correction for the others. Along one path bisection finds the same last model.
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

/* `lambda` gets the model's, or NaN for the constant. */
extern Mix *certified_fit(Training *training, const Holdout *holdout, const EnvyLimit *limit,
                          double *lambda);

#endif
