/*
 * A linear or logistic regression of an outcome on controls and groups, by Newton's method.
 *
 * Each step is one pass over the rows, so memory does not grow with them. The columns are the
 * numeric controls, an indicator for each category but one of the others, and one for each group.
 * A column that earlier ones determine is dropped, which changes no gap that can be estimated.
 *
 * A gap is the mean over everyone of the outcome if they were in one group, less that in another.
 * With c its gradient in the coefficients, H the Hessian and s each person's score, its variance is
 * c' H^-1 sum(s s') H^-1 c: the sandwich estimate, which holds if the model is only roughly right.
 */
#ifndef ENVYFREE_CORE_REVIEW_GLM_H
#define ENVYFREE_CORE_REVIEW_GLM_H

#include "core/review/glm_pass.h"

extern Glm *glm_new(GlmShape shape);

static inline bool
glm_wants_rows(const Glm *glm)
{
	return glm->phase <= GLM_MEASURING;
}

extern void glm_end_pass(Glm *glm);

#endif
