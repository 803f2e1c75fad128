/*
 * The one trainer behind fit_ef_mixture, fit_ef_policy and ef_frontier. fit_begin() splits the
 * people and settles the inputs, and the others train on those and store the result. Call them
 * inside a job.
 */
#ifndef ENVYFREE_TRAIN_FIT_H
#define ENVYFREE_TRAIN_FIT_H

#include "core/train/split.h"
#include "train/options.h"
#include "train/sample_draw.h"

typedef struct FitData
{
	People people; /* NaN is a missing feature */
	RowRoles roles;
	const int *categories; /* of each feature; 0 for one of numbers */
	bool has_eligible;
	SampleCounts counts;
	ModelDetails details;
} FitData;

/* Inputs for the classifiers, and the training people in terms of them. */
typedef struct Basis
{
	Inputs inputs;
	Forest trees;
	Scaling scaling;
	Training training;
} Basis;

typedef struct Fit
{
	const FitData *data;
	const FitOptions *options;
	Goal goal;
	Basis *basis;

	/* With inputs as the stored model makes them. */
	People held; /* one row each */
	People seen; /* some of those trained on */
} Fit;

/* The effort is quick for a frontier, whose goal has no lambda. */
extern Fit fit_begin(const FitData *data, const FitOptions *options, Effort effort);

/* The model for the options' lambda or max_envy_rate. */
extern Model *fit_model(const FitData *data, const FitOptions *options);

/* Whether a mix keeps to the bounds on shares. If not and it `must`, that is an error. */
extern bool fit_meets_shares(const Fit *fit, const Mix *mix, bool must);

/* A stored model that describes its own training. */
extern Model *fit_store(const Fit *fit, const Mix *mix, double lambda);

#endif
