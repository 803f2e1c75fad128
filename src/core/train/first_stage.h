/*
 * The first stage: boosted trees that predict each outcome's utility and loss, as more inputs for
 * the linear classifiers.
 *
 * The classifiers must learn how far the predictions can be trusted on new people. So the people
 * are cut into folds, and each fold gets its outputs from trees that were grown on the others. A
 * new person gets the mean over all folds' trees.
 */
#ifndef ENVYFREE_CORE_TRAIN_FIRST_STAGE_H
#define ENVYFREE_CORE_TRAIN_FIRST_STAGE_H

#include "core/forest/forest.h"
#include "core/train/scaling.h"

typedef struct FirstStage
{
	People people; /* with their own features */
	const int *categories;
	const Scaling *scaling; /* of the linear inputs; its spans are the outputs' units */
	double memory;          /* in bytes, for all of the work */
} FirstStage;

/* How many of the people it has time for; 0 if that, or the memory, would be too little. */
extern int first_stage_size(const People *people, double memory);

/* A quick look at whether trees predict better than least squares does from `linear`, the same
 * people. */
extern bool first_stage_is_promising(const FirstStage *stage, const People *linear);

/* Returns a row of out-of-fold outputs for each person: the targets of scaled_target(). */
extern double *first_stage_fit(const FirstStage *stage, Forest *trees);

/* The same for new people, as a stored model gives them. */
extern double *first_stage_outputs(const Forest *trees, const People *people);

#endif
