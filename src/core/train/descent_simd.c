#include "core/train/descent.h"

#include <math.h>
#include <string.h>

#include "core/train/descent_pass.h"
#include "core/train/matrix.h"
#include "core/train/steps.h"

#define INITIAL_RANGE 0.3
#define LEARNING_RATE 0.15
#define FINE_TUNING_LEARNING_RATE 0.06
#define TILT 4.5
#define FINE_TUNING_TILT 1.4

/* The gradients are divided by the tilt, so near 0 they would be mostly rounding error. */
#define MIN_TILT 0.01

/*
 * A higher lambda is reached gradually, over this share of the steps. Used from the first step, it
 * would collapse the mix to a constant.
 */
#define MAX_START_LAMBDA 10
#define RISING_SHARE 0.9

/* Slow, so that a classifier has time to become useful before it loses its weight. */
#define WEIGHT_LEARNING_RATE 0.0015
#define MIN_START_WEIGHT 0.01

/* Of the augmented Lagrangian: the price of a miss, in typical objectives, and the multipliers'
 * pace. */
#define SHARE_STIFFNESS 2
#define MULTIPLIER_RATE 0.02

Mix *
mix_random(const Scaling *scaling, int count, Random *random)
{
	Mix *mix = mix_new(scaling, count);
	double spread = INITIAL_RANGE * fmin(1, sqrt(10.0 / scaling->inputs));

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

/* The floor keeps a neglected classifier's gradients from turning subnormal. */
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

/*
 * The chain rule through the softmax of the logits. It also clears the pass's sums for the next
 * step.
 */
static void
find_logit_gradients(const Pass *pass, int count, float *gradients)
{
	float mean = 0;

	for (int k = 0; k < count; k++)
	{
		gradients[k] = lanes_sum(pass->weight_gradients[k]);
		mean += pass->weights[k] * gradients[k];
	}
	for (int k = 0; k < count; k++)
		gradients[k] = pass->weights[k] * (gradients[k] - mean);
	memset(pass->weight_gradients, 0, (pass->count + 1) * sizeof(Lanes));
}

static void
update_prices(Pass *pass, const ShareBounds *bounds, double stiffness, double *multipliers)
{
	for (int y = 0; y < bounds->outcomes; y++)
	{
		double pushed = multipliers[y] / stiffness + lanes_sum(pass->lotteries[y]) / TILE;

		pass->prices[y] =
		    (float) (stiffness * (pushed - fmin(fmax(pushed, bounds->least[y]), bounds->most[y])));
		multipliers[y] += MULTIPLIER_RATE * (pass->prices[y] - multipliers[y]);
	}
}

void
descend(Mix *mix, const Tiles *tiles, const Descent *descent, Random *random)
{
	const Scaling *scaling = tiles->scaling;
	int rows = mix->count * scaling->outcomes;
	/*
	 * With no tolerance the objective is linear in the constant's weight, so that is best at 0 or 1
	 * and is not learned.
	 */
	int weighted = mix->count + (descent->goal.tolerance > 0 && !descent->goal.is_deterministic &&
	                             !descent->goal.omits_constant);
	double multipliers[MAX_BOUNDED_OUTCOMES] = {};
	double unit = objective_scale(&descent->goal, scaling);
	float scale = (float) (1 / (unit * TILES_PER_STEP * TILE));
	double rate = descent->is_fine_tuning ? FINE_TUNING_LEARNING_RATE : LEARNING_RATE;
	double tilt = descent->is_fine_tuning ? FINE_TUNING_TILT : TILT;
	double lambda = descent->goal.lambda;
	double rise = descent->is_fine_tuning ? 1 : fmax(1, lambda / MAX_START_LAMBDA);
	float *logits = floats_new(weighted);
	Adam by_coefficient = adam_new(mix->count * mix->size, descent->steps);
	Adam by_logit = adam_new(weighted, descent->steps);
	Pass pass = pass_new(mix, scaling->outcomes, &descent->goal, random);
	int next = (int) (random_unit(random) * tiles->count);

	for (int k = 0; k < weighted; k++)
		logits[k] = (float) log(fmax(mix->weights[k], MIN_START_WEIGHT / mix->count));
	for (int step = 1; step <= descent->steps; step++)
	{
		double done = (double) step / descent->steps;

		pass.hardness = (float) (done * descent->hyperparameters.hardness);
		pass.tilt = (float) (fmax(tilt * (1 - done), MIN_TILT) / unit);
		pass.lambda = (float) (lambda * pow(rise, fmin(0, done / RISING_SHARE - 1)));
		weights_from_logits(logits, weighted, pass.weights);
		for (int i = 0; i < TILES_PER_STEP; i++, next = (next + 1) % tiles->count)
		{
			const Tile *tile = &tiles->tiles[next];

			tile_scores(scaling, tile, mix->coefficients, rows, pass.scores);
			pass_run(&pass, tile);
			if (descent->goal.shares)
				update_prices(&pass, descent->goal.shares, SHARE_STIFFNESS * unit, multipliers);
			tile_coefficient_gradients(scaling, tile, pass.scores, rows, by_coefficient.gradients,
			                           i == 0);
		}
		find_logit_gradients(&pass, weighted, by_logit.gradients);
		adam_step(&by_coefficient, mix->coefficients, (float) rate, scale,
		          (float) (descent->hyperparameters.decay / mix->count));
		adam_step(&by_logit, logits, WEIGHT_LEARNING_RATE, scale, 0);
	}
	for (int k = 0; k <= mix->count; k++)
		mix->weights[k] = pass.weights[k];
	floats_free(logits);
	adam_free(&by_coefficient);
	adam_free(&by_logit);
	pass_free(&pass);
}
