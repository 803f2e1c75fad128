/*
 * The descent: one run of minibatch gradient descent on all classifiers and weights of a mix.
 *
 * Classifier k gives person i the outcome h_k(i) with the highest linear score. With the weights w,
 * the person's lottery is p_i = sum over k of w_k e(h_k(i)), where e(y) is outcome y for certain.
 * The objective is
 *
 *     mean over i of loss_i . p_i
 *       + lambda * mean over i != j of max(0, u_i . p_j - u_i . p_i - tolerance)
 *
 * A minibatch is two tiles of 64 people, with all the pairs inside each tile. descent_pass.h gives
 * the gradients. Adam takes the steps, with weight decay on the coefficients and a learning rate
 * that falls to 0 along a cosine. The weights are the softmax of free logits, so they stay a
 * distribution. Over the run the hardness rises from 0 to its final value, and the tilt falls to 0.
 *
 * Bounds on shares enter as an augmented Lagrangian: each outcome has a price, which is added to
 * everyone's loss, and which follows how far the minibatches' share is outside its bounds.
 */
#ifndef ENVYFREE_CORE_TRAIN_DESCENT_H
#define ENVYFREE_CORE_TRAIN_DESCENT_H

#include "core/train/mix.h"
#include "core/train/tiles.h"

/* What cross-validation chooses. */
typedef struct Hyperparameters
{
	double decay;    /* of the coefficients: their L2 penalty */
	double hardness; /* its final value: see Pass.hardness */
} Hyperparameters;

typedef struct Descent
{
	Goal goal;
	Hyperparameters hyperparameters;
	int steps;
	bool is_fine_tuning; /* with smaller steps, for a mix that is trained already */
} Descent;

/* Small random coefficients, and equal weights. */
extern Mix *mix_random(const Scaling *scaling, int count, Random *random);

/* `tiles` are from tiles_new_full(). */
extern void descend(Mix *mix, const Tiles *tiles, const Descent *descent, Random *random);

#endif
