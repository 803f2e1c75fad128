/*
 * Figures of groups that are known only by each person's probabilities p of being in them.
 *
 * Weighting people by p mixes the groups, and so shrinks every gap. But if p is right, and says
 * nothing more about a number y once the true group is known, then E[y | p] = sum of p[g] mean[g].
 * So least squares of y on p gives the groups' means. A figure is a ratio of two such means, as a
 * true positive rate is, and its variance is the sandwich estimate.
 *
 * The rows come twice: first for the means, and then for the variances.
 */
#ifndef ENVYFREE_CORE_GROUPS_INFERENCE_H
#define ENVYFREE_CORE_GROUPS_INFERENCE_H

#include "core/groups/rates.h"

typedef struct Inference Inference;

/* All NaN if the probabilities do not tell the group apart. */
typedef struct InferredRatio
{
	double value;
	double whole; /* the mean of the denominator */

	/* Groups' errors offset each other. This is raised so that pairs can be taken as independent.
	 */
	double variance;
	double trials;   /* of a plain sample that would say as much */
	double weighted; /* the ratio if people are weighted by p */
} InferredRatio;

extern Inference *inference_new(int groups, int ratios);

/* `parts` and `wholes` have a number for each ratio. */
extern void inference_add(Inference *inference, const double *chances, const WeightedCount *row,
                          const double *parts, const double *wholes);

/* Call it between the two passes. */
extern void inference_solve(Inference *inference);

extern InferredRatio inference_ratio(const Inference *inference, int ratio, int group);

/* For a ratio that is a share. `people` are those of the group. */
extern Rate inferred_rate(InferredRatio ratio, const WeightedCount *people);

#endif
