#include "core/model/score.h"

#include <math.h>

#include "core/base/cpu.h"
#include "core/base/magnitude.h"

/* Columns are summed a block of vectors at a time, and compared a batch at a time. */
#define BLOCK 8
#define BATCH 1024

typedef enum Sum
{
	SUM_OF_PRODUCTS, /* on top of the row before the table's first */
	SUM_OF_SQUARED_DIFFERENCES
} Sum;

typedef struct Table
{
	const double *values;
	size_t stride;
	int rows;
} Table;

#define KERNEL(name) name##_portable
#define TARGET
#define LANES 2
#include "core/model/sums_template.h"

#ifdef CPU_HAS_X86_KERNELS
#define KERNEL(name) name##_avx2
#define TARGET CPU_TARGET_AVX2
#define LANES 4
#include "core/model/sums_template.h"

/* With the usual few outcomes, wider vectors would be mostly empty. */
#define sum_products_avx512 sum_products_avx2
#define sum_squares_avx512 sum_squares_avx2
#endif

static inline int
highest(const double *scores, int count)
{
	double best = scores[0];
	int choice = 0;

	for (int i = 1; i < count; i++)
	{
		choice = scores[i] > best ? i : choice;
		best = scores[i] > best ? scores[i] : best;
	}
	return choice;
}

static int
highest_eligible(const double *scores, const bool *eligible, int count)
{
	int choice = -1;

	for (int i = 0; i < count; i++)
		if (eligible[i] && (choice < 0 || scores[i] > scores[choice]))
			choice = i;
	return choice;
}

void
mixture_choose(const Model *model, const double *inputs, const bool *eligible, int first, int count,
               int *choices)
{
	int outcomes = model->outcomes;
	double scores[BATCH];

	while (count > 0)
	{
		int batch = count * outcomes <= BATCH ? count : BATCH / outcomes;
		Table table = {model->numbers + mixture_coefficient_at(model, first, 0, 0),
		               mixture_columns(model), mixture_input_count(model)};
		bool all_finite = CPU_PICK(sum_products)(batch * outcomes, &table, inputs, scores);

		for (const double *own = scores; own < scores + batch * outcomes; own += outcomes)
			*choices++ = !all_finite && !isfinite(largest_magnitude(own, outcomes)) ? SCORE_OVERFLOW
			             : eligible ? highest_eligible(own, eligible, outcomes)
			                        : highest(own, outcomes);
		first += batch;
		count -= batch;
	}
}

void
neighbors_find(const Model *model, const double *features, int *point, double *squared_distance)
{
	double distances[BATCH];
	double least = INFINITY;

	*point = SCORE_OVERFLOW;
	for (int first = 0; first < model->parts; first += BATCH)
	{
		int batch = model->parts - first < BATCH ? model->parts - first : BATCH;
		Table table = {model->numbers + neighbors_feature_at(model, first, 0), model->parts,
		               model->features};

		CPU_PICK(sum_squares)(batch, &table, features, distances);
		for (int i = 0; i < batch; i++)
			/* NOLINTNEXTLINE(clang-analyzer-core.*): it does not follow the vector stores. */
			if (distances[i] < least)
			{
				least = distances[i];
				*point = first + i;
			}
	}
	*squared_distance = least;
}
