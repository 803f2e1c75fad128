/*
 * Training's own units. Features are standardised and joined by a 1 for the intercept, which makes
 * a person's inputs. Utility and loss are divided by their spans.
 */
#ifndef ENVYFREE_CORE_TRAIN_SCALING_H
#define ENVYFREE_CORE_TRAIN_SCALING_H

#include "core/base/people.h"

/*
 * The range of the utilities, or of the losses, without the highest and the lowest one in a hundred
 * people. It is kept as its half, because the difference of two finite numbers can overflow.
 */
typedef struct ValueSpan
{
	double low;
	double half;
	double typical; /* a person's own span on average, as a share of the whole */
} ValueSpan;

/* Training takes no value to be more spans than this from the others. */
#define MAX_SPANS 10

typedef struct Scaling
{
	int features;
	int outcomes;
	int inputs;
	int width; /* of a row of coefficients: the inputs, then zeros */
	double *centres;
	double *factors; /* 0 for a feature that does not vary */
	ValueSpan utility;
	ValueSpan loss;
	bool has_bars; /* someone is barred from an outcome */

	/*
	 * The constant gives each person their eligible outcome with the highest rank. That is the
	 * cheapest of those that are open to everyone, if there is one, and then it causes no envy.
	 */
	double *ranks; /* up to 1 */
	int constant;

	/*
	 * Coefficients at right angles to this unit vector give a raw intercept of 0. It is NULL where
	 * intercepts are free.
	 */
	double *origin;
} Scaling;

/* Without `intercepts` they are still free if a constant feature could stand in for them. */
extern Scaling scaling_new(const People *people, bool intercepts);

static inline double
span_share(const ValueSpan *span, double high, double low)
{
	return (high / 2 - low / 2) / span->half;
}

static inline double
scaling_input(const Scaling *scaling, const double *features, int feature)
{
	return (features[feature] / 2 - scaling->centres[feature] / 2) *
	       (2 * scaling->factors[feature]);
}

/* Turns a row of coefficients into one for raw features, and returns its intercept. */
extern double scaling_undo(const Scaling *scaling, const float *coefficients, double *raw);

extern int lowest_position(const double *values, int count);

/* The outcome that the constant gives a person with these losses. */
extern int constant_outcome(const Scaling *scaling, const double *loss);

/* The utilities and then the losses, in spans above the low end. NaN for a barred outcome. */
extern double scaled_target(const Scaling *scaling, const People *people, int person, int target);

#endif
