/* The state of the regression in glm.h, and the rows that it takes. */
#ifndef ENVYFREE_CORE_REVIEW_GLM_SUMS_H
#define ENVYFREE_CORE_REVIEW_GLM_SUMS_H

#include <stdint.h>

#include "core/groups/rates.h"

#define MAX_GLM_COLUMNS 2000

/* A row's numbers are followed by zeros, up to a multiple of this. */
#define GLM_LANES 4

typedef struct GlmShape
{
	bool is_logistic;
	int numbers;    /* about 0, with a spread of about 1; a linear outcome likewise */
	int indicators; /* the columns after those */
	int groups;     /* and the last ones */
} GlmShape;

typedef struct GlmRow
{
	const double *numbers;
	int *columns; /* of its indicators that are 1, rising, with its group's last */
	int count;
	double outcome;
	WeightedCount weighted;
	int64_t person; /* 0 if each of the row's people stands alone */
} GlmRow;

typedef enum GlmPhase
{
	GLM_FITTING,
	GLM_MEASURING, /* the last pass */
	GLM_DONE,
	GLM_SEPARATED /* the columns tell every outcome, so no coefficient is finite */
} GlmPhase;

typedef struct Glm
{
	GlmShape shape;
	GlmPhase phase;
	int size;
	int stride; /* of the rows of the square matrices */
	int passes;
	double *coefficients;
	double *step; /* the latest */

	/* Sums over the current pass. */
	double weight;
	double loss;
	double loss_product; /* whose logarithm belongs to it */
	double *gradient;
	double *hessian; /* the lower triangle */
	double *factor;  /* its Cholesky factor */
	double previous_loss;

	/* Over the last pass. */
	double people;
	double *scores;       /* the sum of s s' */
	double *group_sums;   /* for each group: its weighted sum of each column */
	double *group_odds;   /* exp(-coefficient) */
	double *as_group;     /* for each group: the sum of everyone's chances if they were in it */
	double *group_slopes; /* and that sum's gradient */
	int64_t person;
	double *own_score; /* that person's so far */
	int *own_columns;  /* the indicators in which it may not be 0 */
	int own_count;
	bool *is_own;
} Glm;

static inline int
glm_group_column(const Glm *glm, int group)
{
	return glm->shape.numbers + glm->shape.indicators + group;
}

#endif
