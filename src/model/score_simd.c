#include "model/score.h"

#include <math.h>
#include <string.h>

#include "base/cpu.h"

/* Columns are summed a block at a time, and a batch of whole components is kept for comparing. */
#define BLOCK MODEL_PADDING
#define WIDE_BLOCK (4 * BLOCK)
#define BATCH 1024

typedef enum Sum
{
	SUM_OF_PRODUCTS, /* on top of the row before the table's first */
	SUM_OF_SQUARED_DIFFERENCES
} Sum;

CPU_INLINE void
sum_block(Sum sum, int width, const double *table, size_t stride, const double *features, int rows,
          double *result)
{
	double sums[WIDE_BLOCK];

	for (int i = 0; i < width; i++)
		sums[i] = sum == SUM_OF_PRODUCTS ? (table - stride)[i] : 0;
	for (int row = 0; row < rows; row++, table += stride)
	{
		double x = features[row];

		for (int i = 0; i < width; i++)
			sums[i] += sum == SUM_OF_PRODUCTS ? table[i] * x : (table[i] - x) * (table[i] - x);
	}
	for (int i = 0; i < width; i++)
		result[i] = sums[i];
}

/* Fills `result` up to a multiple of BLOCK. */
CPU_INLINE void
sum_columns(Sum sum, int columns, const double *table, size_t stride, const double *features,
            int rows, double *result)
{
	int done = 0;

	for (; columns - done > WIDE_BLOCK - BLOCK; done += WIDE_BLOCK)
		sum_block(sum, WIDE_BLOCK, table + done, stride, features, rows, result + done);
	for (; columns - done > BLOCK; done += 2 * BLOCK)
		sum_block(sum, 2 * BLOCK, table + done, stride, features, rows, result + done);
	if (done < columns)
		sum_block(sum, BLOCK, table + done, stride, features, rows, result + done);
}

CPU_INLINE int
highest(const double *scores, int count)
{
	double best = scores[0];
	double zero_if_finite = scores[0] * 0;
	int choice = 0;

	for (int i = 1; i < count; i++)
	{
		choice = scores[i] > best ? i : choice;
		best = scores[i] > best ? scores[i] : best;
		zero_if_finite += scores[i] * 0;
	}
	return zero_if_finite == 0 ? choice : SCORE_OVERFLOW;
}

CPU_INLINE void
mixture_choose_body(const Model *model, const double *features, int first, int count, int *choices)
{
	int outcomes = model->outcomes;
	double scores[BATCH];

	while (count > 0)
	{
		int batch = count * outcomes <= BATCH ? count : BATCH / outcomes;

		sum_columns(SUM_OF_PRODUCTS, batch * outcomes,
		            model->numbers + mixture_coefficient_at(model, first, 0, 0),
		            mixture_columns(model), features, model->features, scores);
		for (int i = 0; i < batch; i++)
			*choices++ = highest(scores + i * outcomes, outcomes);
		first += batch;
		count -= batch;
	}
}

CPU_DISPATCH(mixture_choose,
             (const Model *model, const double *features, int first, int count, int *choices),
             (model, features, first, count, choices))

CPU_INLINE void
neighbors_find_body(const Model *model, const double *features, int *point,
                    double *squared_distance)
{
	double distances[BATCH];
	double least = INFINITY;

	*point = SCORE_OVERFLOW;
	for (int first = 0; first < model->parts; first += BATCH)
	{
		int batch = model->parts - first < BATCH ? model->parts - first : BATCH;

		sum_columns(SUM_OF_SQUARED_DIFFERENCES, batch,
		            model->numbers + neighbors_feature_at(model, first, 0), model->parts, features,
		            model->features, distances);
		for (int i = 0; i < batch; i++)
			if (distances[i] < least)
			{
				least = distances[i];
				*point = first + i;
			}
	}
	*squared_distance = least;
}

CPU_DISPATCH(neighbors_find,
             (const Model *model, const double *features, int *point, double *squared_distance),
             (model, features, point, squared_distance))
