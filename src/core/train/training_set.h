/* The people that the direct method works on for one goal, and the final weights of its mixes. */
#ifndef ENVYFREE_CORE_TRAIN_TRAINING_SET_H
#define ENVYFREE_CORE_TRAIN_TRAINING_SET_H

#include "core/train/method.h"

typedef struct TrainingSet
{
	Training *training;
	const Goal *goal;
	int max_components; /* it grows only where envy is dear, or on a frontier */
	Tiles *tiles;       /* to descend on */
	Tiles *scored;      /* the first people, on whom mixes and weights are scored */
	Mix *rules;         /* the simple rules that the weights' program chose, with its weights */
	Mix *constants;     /* which let any bounds on shares be met; none without bounds */
} TrainingSet;

extern TrainingSet training_set_new(Training *training, const Goal *goal, const People *people,
                                    int max_scored);
extern void training_set_free(TrainingSet *set);

/*
 * The best weights for a mix's classifiers together with the rules and constants, within
 * max_components. It frees the mix, and returns one without the classifiers that got no weight.
 */
extern Mix *settle_weights(const TrainingSet *set, Mix *mix, double gap);

#endif
