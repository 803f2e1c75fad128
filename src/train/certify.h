/* max_envy_rate: the cheapest model whose envy rate on new people is certified under a limit. */
#ifndef ENVYFREE_TRAIN_CERTIFY_H
#define ENVYFREE_TRAIN_CERTIFY_H

#include "train/method.h"

typedef struct EnvyLimit
{
	double rate;
	double tolerance; /* in the user's units */
	double confidence;
} EnvyLimit;

/* The fewest held-out people who can certify the limit, even for a model that causes no envy. */
extern double people_to_certify(const EnvyLimit *limit);

/* `held` are used for the certificate alone. `lambda` gets the model's, or NaN for the constant. */
extern Mix *certified_fit(Training *training, const People *held, const EnvyLimit *limit,
                          double *lambda);

#endif
