#include "core/review/glm.h"

#include <math.h>
#include <string.h>

#include "core/base/work.h"
#include "core/stats/cholesky.h"

#define MAX_PASSES 50
#define COLLINEAR 1e-11

/* Of the loss for each unit of weight. The error after such a step is about as small. */
#define SETTLED_GAIN 1e-7
#define SETTLED_STEP 1e-2
#define NO_LOSS 1e-6
#define LOSS_ROUNDING 1e-9
#define MAX_COEFFICIENT 300

Glm *
glm_new(GlmShape shape)
{
	Glm *glm = WORK_ALLOC(Glm, 1);
	int size = shape.numbers + shape.indicators + shape.groups;
	size_t stride = (size_t) (size + GLM_LANES - 1) / GLM_LANES * GLM_LANES;

	*glm = (Glm){shape,
	             GLM_FITTING,
	             size,
	             (int) stride,
	             .coefficients = WORK_ALLOC(double, stride),
	             .step = WORK_ALLOC(double, stride),
	             .loss_product = 1,
	             .gradient = WORK_ALLOC(double, stride),
	             .hessian = WORK_ALLOC(double, size *stride),
	             .factor = WORK_ALLOC(double, (size_t) size *size),
	             .previous_loss = INFINITY,
	             .scores = WORK_ALLOC(double, size *stride),
	             .group_sums = WORK_ALLOC(double, shape.groups *stride),
	             .group_odds = WORK_ALLOC(double, shape.groups),
	             .as_group = WORK_ALLOC(double, shape.groups),
	             .group_slopes = WORK_ALLOC(double, shape.groups *stride),
	             .own_score = WORK_ALLOC(double, stride),
	             .own_columns = WORK_ALLOC(int, size),
	             .is_own = WORK_ALLOC(bool, size)};
	for (int i = 0; i < shape.numbers; i++)
		glm->own_columns[i] = i;
	return glm;
}

/* Returns twice what the step should take off the loss. */
static double
find_step(Glm *glm)
{
	double gain = 0;

	for (int i = 0; i < glm->size; i++)
		memcpy(glm->factor + (size_t) i * glm->size, glm->hessian + (size_t) i * glm->stride,
		       (i + 1) * sizeof(double));
	cholesky_factor(glm->factor, glm->size, COLLINEAR);
	cholesky_solve(glm->factor, glm->size,
	               memcpy(glm->step, glm->gradient, glm->size * sizeof(double)));
	for (int i = 0; i < glm->size; i++)
		gain += glm->step[i] * glm->gradient[i];
	return gain;
}

/* A small group adds little to the loss, so it could be far off when that has settled. */
static bool
groups_have_settled(const Glm *glm)
{
	const double *steps = glm->step + glm_group_column(glm, 0);

	for (int i = 1; i < glm->shape.groups; i++)
		if (fabs(steps[i] - steps[0]) > SETTLED_STEP)
			return false;
	return true;
}

static void
take_step(Glm *glm, double share)
{
	for (int i = 0; i < glm->size; i++)
		glm->coefficients[i] += share * glm->step[i];
}

/* Returns whether the loss has settled. */
static bool
improve(Glm *glm, double loss)
{
	if (!(loss <= glm->previous_loss + LOSS_ROUNDING * glm->weight))
	{
		take_step(glm, -0.5);
		for (int i = 0; i < glm->size; i++)
			glm->step[i] /= 2;
		return false;
	}
	glm->previous_loss = loss;

	double gain = find_step(glm);

	take_step(glm, 1);
	return !glm->shape.is_logistic || gain < SETTLED_GAIN * glm->weight;
}

void
glm_end_pass(Glm *glm)
{
	double loss = glm->loss + log(glm->loss_product);

	if (glm->phase == GLM_MEASURING)
	{
		glm_end_person(glm);
		find_step(glm);
		glm->phase = GLM_DONE;
		return;
	}

	bool is_settled = improve(glm, loss);

	glm->passes++;
	if (glm->shape.is_logistic &&
	    (loss < NO_LOSS * glm->weight || (glm->passes == MAX_PASSES && !is_settled)))
		glm->phase = GLM_SEPARATED;
	else if (is_settled &&
	         (!glm->shape.is_logistic || groups_have_settled(glm) || glm->passes == MAX_PASSES))
		glm->phase = GLM_MEASURING;
	for (int i = 0; i < glm->shape.groups; i++)
		glm->group_odds[i] =
		    exp(fmin(-glm->coefficients[glm_group_column(glm, i)], MAX_COEFFICIENT));
	glm->weight = glm->loss = 0;
	glm->loss_product = 1;
	memset(glm->gradient, 0, glm->stride * sizeof(double));
	memset(glm->hessian, 0, (size_t) glm->size * glm->stride * sizeof(double));
}
