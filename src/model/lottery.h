/* The lottery that a model of either type gives a person, exactly as ef_probabilities does. */
#ifndef ENVYFREE_MODEL_LOTTERY_H
#define ENVYFREE_MODEL_LOTTERY_H

#include "model/score.h"

/* `lottery` must start as zeros. */
extern void model_lottery(const Model *model, const double *features, double *lottery);

/* The nearest point's lottery, inside the model. */
extern const double *nearest_lottery(const Model *model, const double *features,
                                     double *squared_distance);

extern void reject_overflow(void) __attribute__((noreturn));

static inline int
checked_choice(int choice)
{
	if (choice == SCORE_OVERFLOW)
		reject_overflow();
	return choice;
}

#endif
