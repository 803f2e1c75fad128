#include "core/review/glm_pass.h"

#include <math.h>
#include <stddef.h>

#include "core/base/cpu.h"

/* Its exponential, times another such, stays in range. */
#define MAX_MARGIN 300
#define MAX_LOSS_PRODUCT 1e100

typedef double GlmLanes __attribute__((vector_size(GLM_LANES * sizeof(double)), aligned(8)));

/* It adds whole vectors, and so zeros or other numbers to as many as three more. */
CPU_INLINE void
add_numbers(double *sums, double times, const double *numbers, int count)
{
	for (int i = 0; i < count; i += GLM_LANES)
		*(GlmLanes *) (sums + i) += times * *(const GlmLanes *) (numbers + i);
}

CPU_INLINE void
add_row(double *sums, double times, const GlmRow *row, int numbers, int indicators)
{
	add_numbers(sums, times, row->numbers, numbers);
	for (int i = 0; i < indicators; i++)
		sums[row->columns[i]] += times;
}

CPU_INLINE void
add_square(const Glm *glm, double *matrix, double times, const GlmRow *row)
{
	int numbers = glm->shape.numbers;

	for (int i = 0; i < numbers; i++)
		add_numbers(matrix + (size_t) i * glm->stride, times * row->numbers[i], row->numbers,
		            i + 1);
	for (int i = 0; i < row->count; i++)
		add_row(matrix + (size_t) row->columns[i] * glm->stride, times, row, numbers, i + 1);
}

void
glm_end_person(Glm *glm)
{
	int numbers = glm->shape.numbers;
	int count = numbers + glm->own_count;
	const int *columns = glm->own_columns;

	for (int a = 0; a < count; a++)
		for (int b = 0; b < count; b++)
			if (columns[b] <= columns[a])
				glm->scores[(size_t) columns[a] * glm->stride + columns[b]] +=
				    glm->own_score[columns[a]] * glm->own_score[columns[b]];
	for (int a = 0; a < count; a++)
	{
		glm->own_score[columns[a]] = 0;
		glm->is_own[columns[a]] = false;
	}
	glm->own_count = 0;
}

CPU_INLINE void
add_score(Glm *glm, const GlmRow *row, double residual)
{
	if (row->person == 0)
	{
		glm->people += row->weighted.rows;
		add_square(glm, glm->scores,
		           row->weighted.weight * row->weighted.typical_weight * residual * residual, row);
		return;
	}
	if (row->person != glm->person)
	{
		glm_end_person(glm);
		glm->people++;
	}
	glm->person = row->person;
	add_row(glm->own_score, row->weighted.weight * residual, row, glm->shape.numbers, row->count);
	for (int i = 0; i < row->count; i++)
		if (!glm->is_own[row->columns[i]])
		{
			glm->is_own[row->columns[i]] = true;
			glm->own_columns[glm->shape.numbers + glm->own_count++] = row->columns[i];
		}
}

CPU_INLINE double
odds_against(double margin)
{
	return exp(margin > MAX_MARGIN ? -MAX_MARGIN : margin < -MAX_MARGIN ? MAX_MARGIN : -margin);
}

CPU_INLINE void
add_as_each_group(Glm *glm, const GlmRow *row, double controls_margin)
{
	double odds = odds_against(controls_margin);

	for (int group = 0; group < glm->shape.groups; group++)
	{
		double *slopes = glm->group_slopes + (size_t) group * glm->stride;
		double chance = 1 / (1 + odds * glm->group_odds[group]);
		double slope = row->weighted.weight * chance * (1 - chance);

		glm->as_group[group] += row->weighted.weight * chance;
		add_row(slopes, slope, row, glm->shape.numbers, row->count - 1);
		slopes[glm_group_column(glm, group)] += slope;
	}
}

/* Returns the row's chance. Multiplying saves most of the logarithms. */
CPU_INLINE double
add_loss(Glm *glm, const GlmRow *row, double margin)
{
	double weight = row->weighted.weight;
	double odds = odds_against(margin);
	double inverse = 1 + odds;
	double surprise = inverse / (row->outcome + (1 - row->outcome) * odds);

	if (weight != 1)
		glm->loss += weight * log(surprise);
	else
		glm->loss_product *= surprise;
	if (glm->loss_product > MAX_LOSS_PRODUCT)
	{
		glm->loss += log(glm->loss_product);
		glm->loss_product = 1;
	}
	return 1 / inverse;
}

CPU_INLINE void
glm_add_body(Glm *glm, const GlmRow *row)
{
	int numbers = glm->shape.numbers;
	int own = row->columns[row->count - 1];
	double weight = row->weighted.weight;
	GlmLanes sums = {};

	for (int i = 0; i < numbers; i += GLM_LANES)
		sums +=
		    *(const GlmLanes *) (glm->coefficients + i) * *(const GlmLanes *) (row->numbers + i);

	double controls = (sums[0] + sums[1]) + (sums[2] + sums[3]);

	for (int i = 0; i < row->count - 1; i++)
		controls += glm->coefficients[row->columns[i]];

	double margin = controls + glm->coefficients[own];
	double expected = glm->shape.is_logistic ? add_loss(glm, row, margin) : margin;

	glm->weight += weight;
	add_row(glm->gradient, weight * (row->outcome - expected), row, numbers, row->count);
	add_square(glm, glm->hessian,
	           glm->shape.is_logistic ? weight * expected * (1 - expected) : weight, row);
	if (glm->phase != GLM_MEASURING)
		return;
	add_score(glm, row, row->outcome - expected);
	add_row(glm->group_sums + (size_t) (own - glm_group_column(glm, 0)) * glm->stride, weight, row,
	        numbers, row->count);
	if (glm->shape.is_logistic)
		add_as_each_group(glm, row, controls);
}

CPU_DISPATCH(glm_add, (Glm * glm, const GlmRow *row), (glm, row))
