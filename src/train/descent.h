/* One run of the direct method: minibatch descent on the true objective, over a whole mix. */
#ifndef ENVYFREE_TRAIN_DESCENT_H
#define ENVYFREE_TRAIN_DESCENT_H

#include "train/mix.h"
#include "train/tiles.h"

/* What validation chooses. */
typedef struct Recipe
{
	double decay;
	double hardness; /* that the forward pass ends at */
} Recipe;

typedef struct Descent
{
	Goal goal;
	Recipe recipe;
	int steps;
	bool is_polish; /* gentler, for a mix that is trained already */
} Descent;

/* Small random coefficients, and equal weights. */
extern Mix *mix_random(const Scaling *scaling, int count, int constant, Random *random);

/* `tiles` are from tiles_new_full(). */
extern void descend(Mix *mix, const Tiles *tiles, const Descent *descent, Random *random);

#endif
