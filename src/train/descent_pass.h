/* The direct method's slopes on one tile of people, all of whom are compared with each other. */
#ifndef ENVYFREE_TRAIN_DESCENT_PASS_H
#define ENVYFREE_TRAIN_DESCENT_PASS_H

#include "train/mix.h"
#include "train/tiles.h"

typedef struct Pass
{
	int outcomes;
	int count;
	int constant;
	float lambda;
	float tolerance;

	/* From 0 to 1: how far each classifier's softmax gives way to a draw from it. */
	float hardness;

	/* Above 0: how much the slopes favour cheap outcomes that the softmax has all but ruled out. */
	float tilt;

	float *weights;
	Lanes *scores;        /* in; out, the slopes by the scores */
	Lanes *weight_slopes; /* added to */

	Lanes *draws;
	Lanes *lotteries;
	Lanes *costs;
	Lanes *appeals;
	uint32_t generators[TILE];
} Pass;

extern Pass pass_new(const Mix *mix, int outcomes, const Goal *goal, Random *random);
extern void pass_free(Pass *pass);
extern void pass_run(Pass *pass, const Tile *tile);

#endif
