/*
 * What a mixture's classifiers read: each feature, with a fill where it is missing; then
 * indicators, each 0 or 1; then the outputs of the first stage's trees.
 */
#ifndef ENVYFREE_CORE_MODEL_INPUTS_H
#define ENVYFREE_CORE_MODEL_INPUTS_H

#include <math.h>

/* In place of a category's code. */
#define INDICATES_MISSING (-1)

typedef struct Inputs
{
	int features;
	int indicator_count;
	int tree_outputs;
	const double *fills;
	const double *indicators; /* pairs of a feature and the code that it must have */
} Inputs;

static inline int
inputs_count(const Inputs *inputs)
{
	return inputs->features + inputs->indicator_count + inputs->tree_outputs;
}

/* NaN is missing. Returns where the trees' outputs go. */
static inline double *
inputs_fill(const Inputs *inputs, const double *features, double *values)
{
	for (int i = 0; i < inputs->features; i++)
		*values++ = isnan(features[i]) ? inputs->fills[i] : features[i];
	for (int i = 0; i < inputs->indicator_count; i++)
	{
		double feature = features[(int) inputs->indicators[2 * i]];
		double code = inputs->indicators[2 * i + 1];

		*values++ = code == INDICATES_MISSING ? isnan(feature) != 0 : feature == code;
	}
	return values;
}

#endif
