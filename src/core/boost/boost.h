/*
 * Gradient boosting: each round fits a tree to the loss's gradients and adds a small part of it.
 * Some rows are held out, and the forest is cut back to the round at which their loss was least.
 */
#ifndef ENVYFREE_CORE_BOOST_BOOST_H
#define ENVYFREE_CORE_BOOST_BOOST_H

#include "core/boost/grow.h"

typedef enum BoostLoss
{
	BOOST_SQUARED,
	BOOST_LOGISTIC,
	BOOST_SOFTMAX
} BoostLoss;

typedef struct BoostSettings
{
	int max_rounds;
	int max_leaves;
	int min_leaf_rows;
	double learning_rate;
	int patience; /* rounds without a better held-out loss */
} BoostSettings;

extern const BoostSettings boost_defaults;

typedef struct BoostTask
{
	const BinnedRows *rows;
	BoostSettings settings;
	BoostLoss loss;
	int outputs;           /* the classes for BOOST_SOFTMAX, and else 1 */
	const double *targets; /* by row: a number, or a class from 0; NaN leaves the row out */
	const double *weights; /* by row, or NULL */
	int first_held;        /* the held-out rows; with none, every round is kept */
	int held_count;
} BoostTask;

/* Weighted sums over the held-out rows. A loss is a squared error or a log loss. */
typedef struct HeldLoss
{
	int rows;
	double weight;
	double loss;
	double plain_loss;    /* of the training rows' mean, or their classes' shares */
	double squared_gains; /* of each row's weighted plain loss less its loss */
} HeldLoss;

/*
 * Adds trees for the forest's outputs from `first_output` on, and sets their base.
 * `held_margins` may be NULL, and else gets `outputs` numbers for each held-out row.
 */
extern HeldLoss boost(const BoostTask *task, Forest *forest, int first_output,
                      double *held_margins);

extern void held_loss_add(HeldLoss *sum, const HeldLoss *more);

/* Whether the loss is under the plain one by more than chance, which picking the best round widens.
 */
extern bool held_loss_beats_plain(const HeldLoss *held);

#endif
