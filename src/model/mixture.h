/* The ef_mixture type. To score one as SQL does, see mixture_choose() in score.h. */
#ifndef ENVYFREE_MODEL_MIXTURE_H
#define ENVYFREE_MODEL_MIXTURE_H

#include "model/model.h"
#include "model/score.h"

typedef struct MixtureParts
{
	int components;
	int outcomes;
	int features;
	const double *weights;      /* [component]: 0 or more, with a sum of 1 */
	const double *intercepts;   /* [component][outcome] */
	const double *coefficients; /* [component][outcome][feature], for raw features */
	ModelDetails details;
} MixtureParts;

/* Checks everything, and copies it into a value in the current context, for PG_RETURN_POINTER. */
extern Model *mixture_new(const MixtureParts *parts);

#endif
