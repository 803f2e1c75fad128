#include "core/review/adjusted_gap.h"

#include <math.h>
#include <string.h>

#include "core/base/work.h"
#include "core/stats/cholesky.h"
#include "core/stats/significance.h"

#define UNBOUNDED_STEP 0.1

/* An exact fit leaves only rounding, which must not pass for a gap. */
#define MIN_ERROR 1e-9

Aliases
glm_aliases(const Glm *glm)
{
	Aliases aliases = {0, WORK_ALLOC(double, (size_t) glm->size * glm->size)};

	for (int i = 0; i < glm->size; i++)
		aliases.count += cholesky_null_vector(glm->factor, glm->size, i,
		                                      aliases.vectors + (size_t) aliases.count * glm->size);
	return aliases;
}

static double
between(const Glm *glm, const double *vector, int group, int reference)
{
	return vector[glm_group_column(glm, group)] - vector[glm_group_column(glm, reference)];
}

const double *
alias_of_gap(const Glm *glm, const Aliases *aliases, int group, int reference)
{
	for (int i = 0; i < aliases->count; i++)
		if (fabs(between(glm, aliases->vectors + (size_t) i * glm->size, group, reference)) >
		    ALIAS_INVOLVED)
			return aliases->vectors + (size_t) i * glm->size;
	return NULL;
}

bool
gap_is_unbounded(const Glm *glm, int group, int reference)
{
	return glm->shape.is_logistic &&
	       !(fabs(between(glm, glm->step, group, reference)) < UNBOUNDED_STEP);
}

/* The last pass found one more step, which moves `value` along its gradient. It overwrites that. */
static GlmEstimate
estimate_of(const Glm *glm, double value, double *gradient)
{
	double variance = 0;

	for (int i = 0; i < glm->size; i++)
		value += gradient[i] * glm->step[i];
	cholesky_solve(glm->factor, glm->size, gradient);
	for (int a = 0; a < glm->size; a++)
		for (int b = 0; b <= a; b++)
			variance += (a == b ? 1 : 2) * gradient[a] * gradient[b] *
			            glm->scores[(size_t) a * glm->stride + b];
	return (GlmEstimate){value, fmax(sqrt(variance), MIN_ERROR)};
}

AdjustedGap
adjusted_gap(const Glm *glm, const Aliases *aliases, int group, int reference, double people)
{
	double *gradient = WORK_ALLOC(double, glm->size);
	double spare = glm->people - (glm->size - aliases->count);
	AdjustedGap gap = {.log_odds = {NAN, NAN}, .freedom = fmin(fmax(people - 1, 0), spare)};

	work_check_interrupts();
	gap.widening = gap.freedom > 0.5 ? sqrt(glm->people / spare * people / (people - 1)) : NAN;
	gradient[glm_group_column(glm, group)] += 1;
	gradient[glm_group_column(glm, reference)] -= 1;
	gap.difference = estimate_of(glm, between(glm, glm->coefficients, group, reference), gradient);
	gap.is_vacuous = gap.difference.error == MIN_ERROR && fabs(gap.difference.value) < MIN_ERROR;
	gap.difference.value *= !gap.is_vacuous;
	if (glm->shape.is_logistic)
	{
		for (int i = 0; i < glm->size; i++)
			gradient[i] = (glm->group_slopes[(size_t) group * glm->stride + i] -
			               glm->group_slopes[(size_t) reference * glm->stride + i]) /
			              glm->weight;
		gap.log_odds = gap.difference;
		gap.difference = estimate_of(
		    glm, (glm->as_group[group] - glm->as_group[reference]) / glm->weight, gradient);
	}
	work_free(gradient);
	return gap;
}

Parity
adjusted_parity(const AdjustedGap *gap, GlmEstimate estimate, double confidence)
{
	double margin = isnan(gap->widening) ? NAN
	                                     : student_critical_value(confidence, gap->freedom) *
	                                           gap->widening * estimate.error;

	return (Parity){estimate.value, {estimate.value - margin, estimate.value + margin}};
}

double
adjusted_p_value(const AdjustedGap *gap)
{
	return student_p_value(gap->difference.value, pow(gap->widening * gap->difference.error, 2),
	                       gap->freedom);
}

void
explain_gap(const Glm *glm, int group, int reference, double total, const int *control_of,
            int controls, double *parts)
{
	int own = glm_group_column(glm, group);
	int other = glm_group_column(glm, reference);
	const double *own_sums = glm->group_sums + (size_t) group * glm->stride;
	const double *other_sums = glm->group_sums + (size_t) reference * glm->stride;
	/* The mean of chance x (1 - chance) in the two groups, or 1 for a linear model. */
	double slope = (glm->hessian[(size_t) own * glm->stride + own] / own_sums[own] +
	                glm->hessian[(size_t) other * glm->stride + other] / other_sums[other]) /
	               2;
	double size = 0;

	memset(parts, 0, controls * sizeof(double));
	for (int i = 0; i < glm_group_column(glm, 0); i++)
		parts[control_of[i]] += slope * glm->coefficients[i] *
		                        (own_sums[i] / own_sums[own] - other_sums[i] / other_sums[other]);
	for (int i = 0; i < controls; i++)
	{
		total -= parts[i];
		size += fabs(parts[i]);
	}
	/* A logistic curve bends, so something is left over. */
	for (int i = 0; i < controls && size > 0; i++)
		parts[i] += total * fabs(parts[i]) / size;
}
