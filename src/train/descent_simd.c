#include "train/descent.h"

#include <math.h>
#include <string.h>

#include "train/descent_pass.h"
#include "train/matrix.h"
#include "train/steps.h"

#define START_SPREAD 0.3
#define RATE 0.15
#define POLISH_RATE 0.06
#define TILT 4.5
#define POLISH_TILT 1.4

/* The slopes are differences over the tilt, which rounding would swamp near 0. */
#define LEAST_TILT 0.01

/* A higher lambda is reached gradually: from the start, it would collapse the mix to a constant. */
#define MOST_START_LAMBDA 10
#define RISING_SHARE 0.9

/* Slow, so that a classifier has time to become useful before it loses its weight. */
#define WEIGHT_RATE 0.0015
#define LEAST_START_WEIGHT 0.01

Mix *
mix_random(const Scaling *scaling, int count, int constant, Random *random)
{
	Mix *mix = mix_new(scaling, count, constant);
	double spread = START_SPREAD * fmin(1, sqrt(10.0 / scaling->inputs));

	for (size_t row = 0; row < (size_t) count * scaling->outcomes; row++)
	{
		work_check_interrupts();
		for (int i = 0; i < scaling->inputs; i++)
			mix->coefficients[row * scaling->width + i] = spread * (random_unit(random) - 0.5);
	}
	for (int k = 0; k <= count; k++)
		mix->weights[k] = k < count ? 1.0 / count : 0;
	return mix;
}

/* The floor keeps a neglected classifier's slopes from turning subnormal. */
static void
weights_from_logits(const float *logits, int count, float *weights)
{
	float highest = logits[0];
	float sum = 0;

	for (int k = 1; k < count; k++)
		highest = lane_max(logits[k], highest);
	for (int k = 0; k < count; k++)
		sum += weights[k] = expf(lane_max(logits[k] - highest, -12));
	for (int k = 0; k < count; k++)
		weights[k] /= sum;
}

/* Also clears the pass's slopes by the weights. */
static void
find_logit_slopes(const Pass *pass, int count, float *slopes)
{
	float mean = 0;

	for (int k = 0; k < count; k++)
	{
		slopes[k] = lanes_sum(pass->weight_slopes[k]);
		mean += pass->weights[k] * slopes[k];
	}
	for (int k = 0; k < count; k++)
		slopes[k] = pass->weights[k] * (slopes[k] - mean);
	memset(pass->weight_slopes, 0, (pass->count + 1) * sizeof(Lanes));
}

void
descend(Mix *mix, const Tiles *tiles, const Descent *descent, Random *random)
{
	const Scaling *scaling = tiles->scaling;
	int rows = mix->count * scaling->outcomes;
	/* With no tolerance the objective is linear in the constant's weight: it is all or nothing. */
	int weighted = mix->count + (descent->goal.tolerance > 0);
	double stakes = goal_stakes(&descent->goal, scaling);
	float scale = (float) (1 / (stakes * TILES_PER_STEP * TILE));
	double rate = descent->is_polish ? POLISH_RATE : RATE;
	double tilt = descent->is_polish ? POLISH_TILT : TILT;
	double lambda = descent->goal.lambda;
	double rise = descent->is_polish ? 1 : fmax(1, lambda / MOST_START_LAMBDA);
	float *logits = floats_new(weighted);
	Adam by_coefficient = adam_new(mix->count * mix->size, descent->steps);
	Adam by_logit = adam_new(weighted, descent->steps);
	Pass pass = pass_new(mix, scaling->outcomes, &descent->goal, random);
	int next = (int) (random_unit(random) * tiles->count);

	for (int k = 0; k < weighted; k++)
		logits[k] = (float) log(fmax(mix->weights[k], LEAST_START_WEIGHT / mix->count));
	for (int step = 1; step <= descent->steps; step++)
	{
		double done = (double) step / descent->steps;

		pass.hardness = (float) (done * descent->recipe.hardness);
		pass.tilt = (float) (fmax(tilt * (1 - done), LEAST_TILT) / stakes);
		pass.lambda = (float) (lambda * pow(rise, fmin(0, done / RISING_SHARE - 1)));
		weights_from_logits(logits, weighted, pass.weights);
		for (int i = 0; i < TILES_PER_STEP; i++, next = (next + 1) % tiles->count)
		{
			const Tile *tile = &tiles->tiles[next];

			tile_scores(scaling, tile, mix->coefficients, rows, pass.scores);
			pass_run(&pass, tile);
			tile_coefficient_slopes(scaling, tile, pass.scores, rows, by_coefficient.slopes,
			                        i == 0);
		}
		find_logit_slopes(&pass, weighted, by_logit.slopes);
		adam_step(&by_coefficient, mix->coefficients, (float) rate, scale,
		          (float) (descent->recipe.decay / mix->count));
		adam_step(&by_logit, logits, WEIGHT_RATE, scale, 0);
	}
	for (int k = 0; k <= mix->count; k++)
		mix->weights[k] = pass.weights[k];
	floats_free(logits);
	adam_free(&by_coefficient);
	adam_free(&by_logit);
	pass_free(&pass);
}
