/*
 * The forward and backward pass of the descent, on one tile of people.
 *
 * Picking the highest score has no gradient, so a classifier with the scores s stands in as q =
 * softmax(s). Going forwards, it adds w ((1 - hardness) q + hardness e(y)) to the lottery, where y
 * is drawn from q. Without the draw, a classifier that is unsure about everyone would seem to cause
 * no envy.
 *
 * The cost of outcome y for person i is the derivative of the tile's objective by p_i[y]:
 *
 *     c[y] = loss_i[y] + lambda / (TILE - 1) * (sum of u_j[y] over the j who envy i
 *                                               - u_i[y] * the number of people whom i envies)
 *
 * The gradient of the expected cost q . c vanishes where a classifier is sure and wrong, which
 * traps the descent. So going backwards, with the tilt t, the pass differentiates -ln(q . exp(-t
 * c)) / t:
 *
 *     gradient of s[y] = w / t * q[y] * (1 - exp(-t c[y]) / (q . exp(-t c)))
 *
 * That still pulls towards a cheap outcome with a tiny q[y], and it tends to the gradient of the
 * expected cost as t falls to 0.
 */
#ifndef ENVYFREE_CORE_TRAIN_DESCENT_PASS_H
#define ENVYFREE_CORE_TRAIN_DESCENT_PASS_H

#include "core/train/mix.h"
#include "core/train/tiles.h"

typedef struct Pass
{
	int outcomes;
	int count;
	float lambda;
	float tolerance;

	/* From 0 to 1: the part of a classifier's weight that goes to its draw, not to its softmax. */
	float hardness;

	/* Above 0. The higher it is, the harder the pull towards cheap but unlikely outcomes. */
	float tilt;

	float *weights;
	float *prices;           /* added to each outcome's loss */
	Lanes *scores;           /* [classifier][outcome]; the pass replaces them by their gradients */
	Lanes *weight_gradients; /* the pass adds to them */

	Lanes *draws;
	Lanes *lotteries;
	Lanes *costs;
	Lanes *tilted;
	uint32_t generators[TILE];
} Pass;

extern Pass pass_new(const Mix *mix, int outcomes, const Goal *goal, Random *random);
extern void pass_free(Pass *pass);
extern void pass_run(Pass *pass, const Tile *tile);

#endif
