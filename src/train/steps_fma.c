#include "train/steps.h"

#include <math.h>

#include "base/cpu.h"
#include "train/matrix.h"

/* Single precision's counterpart of ENVY_SLACK. */
#define RELATIVE_SLACK 2e-6f

/* Multiplications for one person, up to which a shape gets all its steps. */
#define AFFORDABLE_WORK 2000
#define LEAST_STEPS 30

#define MEAN_MEMORY 0.9f
#define SQUARE_MEMORY 0.99f
#define WARMING_STEPS 400

/* Keeps the averages from turning subnormal, which processors are slow at, when slopes vanish. */
#define LEAST_SLOPE 1e-15f
#define LEAST_SQUARE 1e-20f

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
}

void
tile_coefficient_slopes(const Scaling *scaling, const Tile *tile, const Lanes *by_score, int rows,
                        float *slopes, bool first)
{
	matrix_multiply(&(Product){.result = slopes,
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
	float sums[MATRIX_ALIGN] = {0};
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
tile_envy_bars_body(const Tile *tile, int outcomes, const Lanes *lotteries, float tolerance,
                    float *restrict bars)
{
	Lanes own = {0};

	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			own[i] += tile->utility[y][i] * lotteries[y][i];
	EACH_LANE (i)
		bars[i] = (own[i] + tolerance) * (1 + RELATIVE_SLACK);
}

CPU_DISPATCH(tile_envy_bars,
             (const Tile *tile, int outcomes, const Lanes *lotteries, float tolerance, float *bars),
             (tile, outcomes, lotteries, tolerance, bars))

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
meeting_run_body(const Meeting *meeting)
{
	_Alignas(64) Lanes pairs[TILE];

	tile_pair_utilities(meeting->utility, meeting->lotteries, meeting->outcomes, pairs);
	for (int envier = 0; envier < TILE; envier++)
	{
		float bar = meeting->bars[envier];
		int count = 0;

		EACH_LANE (i)
		{
			count += pairs[envier][i] > bar;
			pairs[envier][i] = pairs[envier][i] > bar ? 1 : 0;
		}
		meeting->envy_counts[envier] += (float) count;
	}
	matrix_multiply(&(Product){.result = *meeting->coveted,
	                           .left = *meeting->utility,
	                           .right = *pairs,
	                           .rows = meeting->outcomes,
	                           .depth = TILE,
	                           .columns = TILE,
	                           .row_step = TILE,
	                           .depth_step = 1,
	                           .add = true});
}

CPU_DISPATCH(meeting_run, (const Meeting *meeting), (meeting))

int
affordable_steps(double steps, const Scaling *scaling, int components)
{
	double work = (double) components * scaling->outcomes * scaling->width;

	return (int) fmax(LEAST_STEPS, steps * fmin(1, pow(AFFORDABLE_WORK / work, 0.6)));
}

Adam
adam_new(size_t count, int steps)
{
	return (Adam){count, steps, 0, floats_new(count), floats_new(count), floats_new(count)};
}

void
adam_free(Adam *adam)
{
	floats_free(adam->slopes);
	floats_free(adam->means);
	floats_free(adam->squares);
}

CPU_INLINE void
adam_step_body(Adam *adam, float *restrict values, float rate, float scale, float decay)
{
	const float *restrict slopes = adam->slopes;
	float *restrict means = adam->means;
	float *restrict squares = adam->squares;
	size_t count = adam->count;
	float steps = (float) ++adam->steps_taken;

	rate *= (1 + cosf((float) M_PI * steps / (float) adam->steps)) / 2;
	if (steps < WARMING_STEPS)
		rate *= sqrtf(1 - powf(SQUARE_MEMORY, steps)) / (1 - powf(MEAN_MEMORY, steps));
	for (size_t i = 0; i < count; i++)
	{
		float slope = scale * slopes[i] + decay * values[i];

		slope += copysignf(LEAST_SLOPE, slope);
		means[i] += (1 - MEAN_MEMORY) * (slope - means[i]);
		squares[i] += (1 - SQUARE_MEMORY) * (slope * slope - squares[i]);
		values[i] -= rate * means[i] / sqrtf(squares[i] + LEAST_SQUARE);
	}
}

CPU_DISPATCH(adam_step, (Adam * adam, float *values, float rate, float scale, float decay),
             (adam, values, rate, scale, decay))
