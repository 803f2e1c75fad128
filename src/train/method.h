/* The two ways to train. */
#ifndef ENVYFREE_TRAIN_METHOD_H
#define ENVYFREE_TRAIN_METHOD_H

#include "train/mix.h"
#include "train/random.h"

/* More people than this do not improve a few weights, or a choice among a few mixes. */
#define ENOUGH_TO_JUDGE 16384

typedef struct Training
{
	const Scaling *scaling;
	People people;
	int components;
	bool optimize_weights;
	Random random;
	double decay; /* NaN until direct_choose_decay() finds a use for one */
} Training;

/* Sets training->decay by validation. It stays NaN if nothing clearly beats the best constant. */
extern void direct_choose_decay(Training *training, const Goal *goal);

/* The best constant, if training->decay is NaN. */
extern Mix *direct_fit(Training *training, const Goal *goal);

extern Mix *convex_fit(Training *training, const Goal *goal);

#endif
