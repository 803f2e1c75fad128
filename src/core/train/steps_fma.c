#include "core/train/steps.h"

#include <math.h>

#include "core/base/cpu.h"
#include "core/train/matrix.h"

/* Single precision's counterpart of ENVY_SLACK. */
#define RELATIVE_SLACK 2e-6f

/* A model that takes up to this many multiplications for a person gets all its steps. */
#define AFFORDABLE_WORK 2000
#define MIN_STEPS 30

#define ADAM_BETA1 0.9f
#define ADAM_BETA2 0.99f
#define BIAS_CORRECTED_STEPS 400

/*
 * Keeps the averages from turning subnormal, which processors are slow at, when gradients vanish.
 */
#define MIN_GRADIENT 1e-15f
#define MIN_SQUARE 1e-20f

void
tile_scores(const Scaling *scaling, const Tile *tile, const float *coefficients, int rows,
            Lanes *scores)
{
	work_check_interrupts();
	matrix_multiply(&(Product){.result = *scores,
	                           .left = coefficients,
	                           .right = *tile->inputs,
	                           .rows = rows,
	                           .depth = scaling->inputs,
	                           .columns = TILE,
	                           .row_step = scaling->width,
	                           .depth_step = 1});
	for (int row = 0; tile->bars && row < rows; row++)
		EACH_LANE (i)
			scores[row][i] += tile->bars[row % scaling->outcomes][i];
}

void
tile_coefficient_gradients(const Scaling *scaling, const Tile *tile, const Lanes *by_score,
                           int rows, float *gradients, bool first)
{
	matrix_multiply(&(Product){.result = gradients,
	                           .left = *by_score,
	                           .right = tile->input_rows,
	                           .rows = rows,
	                           .depth = TILE,
	                           .columns = scaling->width,
	                           .row_step = TILE,
	                           .depth_step = 1,
	                           .add = !first});
}

/* In partial sums, which can be vectorised without reordering. */
float
lanes_sum(const float *lanes)
{
	float sums[MATRIX_ALIGN] = {};
	float sum = 0;

	for (size_t first = 0; first < TILE; first += MATRIX_ALIGN)
		for (size_t i = 0; i < MATRIX_ALIGN; i++)
			sums[i] += lanes[first + i];
	for (int i = 0; i < MATRIX_ALIGN; i++)
		sum += sums[i];
	return sum;
}

CPU_INLINE void
lanes_highest_body(const Lanes *restrict values, int rows, float *restrict highest,
                   int *restrict positions)
{
	EACH_LANE (i)
	{
		highest[i] = values[0][i];
		positions[i] = 0;
	}
	for (int row = 1; row < rows; row++)
		EACH_LANE (i)
		{
			int is_higher = -(values[row][i] > highest[i]);

			positions[i] = (row & is_higher) | (positions[i] & ~is_higher);
			highest[i] = lane_max(values[row][i], highest[i]);
		}
}

CPU_DISPATCH(lanes_highest, (const Lanes *values, int rows, float *highest, int *positions),
             (values, rows, highest, positions))

void
tile_choose(const Scaling *scaling, const Tile *tile, const float *coefficients, Lanes *scores,
            int *choices)
{
	Lanes highest;

	tile_scores(scaling, tile, coefficients, scaling->outcomes, scores);
	lanes_highest(scores, scaling->outcomes, highest, choices);
}

CPU_INLINE void
tile_envy_thresholds_body(const Tile *tile, int outcomes, const Lanes *lotteries, float tolerance,
                          float *restrict thresholds)
{
	Lanes own = {};

	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			own[i] += tile->utility[y][i] * lotteries[y][i];
	EACH_LANE (i)
		thresholds[i] = (own[i] + tolerance) * (1 + RELATIVE_SLACK);
}

CPU_DISPATCH(tile_envy_thresholds,
             (const Tile *tile, int outcomes, const Lanes *lotteries, float tolerance,
              float *thresholds),
             (tile, outcomes, lotteries, tolerance, thresholds))

void
tile_pair_utilities(const Lanes *utility, const Lanes *lotteries, int outcomes, Lanes *pairs)
{
	matrix_multiply(&(Product){.result = *pairs,
	                           .left = *utility,
	                           .right = *lotteries,
	                           .rows = TILE,
	                           .depth = outcomes,
	                           .columns = TILE,
	                           .row_step = 1,
	                           .depth_step = TILE});
}

CPU_INLINE void
tile_pair_compare_body(const TilePair *pair)
{
	_Alignas(64) Lanes pairs[TILE];

	tile_pair_utilities(pair->utility, pair->lotteries, pair->outcomes, pairs);
	for (int envier = 0; envier < TILE; envier++)
	{
		float threshold = pair->thresholds[envier];
		int count = 0;

		EACH_LANE (i)
		{
			count += pairs[envier][i] > threshold;
			pairs[envier][i] = pairs[envier][i] > threshold ? 1 : 0;
		}
		pair->envy_counts[envier] += (float) count;
	}
	matrix_multiply(&(Product){.result = *pair->enviers_utility,
	                           .left = *pair->utility,
	                           .right = *pairs,
	                           .rows = pair->outcomes,
	                           .depth = TILE,
	                           .columns = TILE,
	                           .row_step = TILE,
	                           .depth_step = 1,
	                           .add = true});
}

CPU_DISPATCH(tile_pair_compare, (const TilePair *pair), (pair))

int
affordable_steps(double steps, const Scaling *scaling, int components)
{
	double work = (double) components * scaling->outcomes * scaling->width;

	return (int) fmax(MIN_STEPS, steps * fmin(1, pow(AFFORDABLE_WORK / work, 0.6)));
}

Adam
adam_new(size_t count, int steps)
{
	return (Adam){count, steps, 0, floats_new(count), floats_new(count), floats_new(count)};
}

void
adam_free(Adam *adam)
{
	floats_free(adam->gradients);
	floats_free(adam->means);
	floats_free(adam->squares);
}

CPU_INLINE void
adam_step_body(Adam *adam, float *restrict values, float rate, float scale, float decay)
{
	const float *restrict gradients = adam->gradients;
	float *restrict means = adam->means;
	float *restrict squares = adam->squares;
	size_t count = adam->count;
	float steps = (float) ++adam->steps_taken;

	rate *= (1 + cosf((float) M_PI * steps / (float) adam->steps)) / 2;
	if (steps < BIAS_CORRECTED_STEPS)
		rate *= sqrtf(1 - powf(ADAM_BETA2, steps)) / (1 - powf(ADAM_BETA1, steps));
	for (size_t i = 0; i < count; i++)
	{
		float gradient = scale * gradients[i] + decay * values[i];

		gradient += copysignf(MIN_GRADIENT, gradient);
		means[i] += (1 - ADAM_BETA1) * (gradient - means[i]);
		squares[i] += (1 - ADAM_BETA2) * (gradient * gradient - squares[i]);
		values[i] -= rate * means[i] / sqrtf(squares[i] + MIN_SQUARE);
	}
}

CPU_DISPATCH(adam_step, (Adam * adam, float *values, float rate, float scale, float decay),
             (adam, values, rate, scale, decay))
