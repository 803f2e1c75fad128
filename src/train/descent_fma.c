/*
 * The forward pass hardens from each classifier's softmax to its real choice, so that the envy
 * seen is the real one. The backward pass stays soft, since a choice has no slope.
 */
#include "train/descent.h"

#include <math.h>
#include <string.h>

#include "base/cpu.h"
#include "train/matrix.h"
#include "train/steps.h"

#define START_SPREAD 0.3
#define WEIGHT_RATE 0.02
#define LEAST_START_WEIGHT 0.01

typedef struct Pass
{
	const Scaling *scaling;
	int count;
	int constant;
	float lambda;
	float tolerance;
	float hardness;
	const float *weights;
	float *weight_slopes;
	Lanes *scores; /* then the softmax, and then the slopes by the scores */
	int *choices;
	Lanes *lotteries;
	Lanes *costs;
} Pass;

/* Within 0.3% of exp(x), for x up to 0. It stops falling long before products turn subnormal. */
CPU_INLINE float
rough_exp(float x)
{
	float power = lane_max(x, -20) * 1.442695f + 127;
	int32_t whole = (int32_t) power;
	float part = power - (float) whole;
	float scale;

	whole <<= 23;
	memcpy(&scale, &whole, sizeof(scale));
	return scale * (1 + part * (0.6602f + part * 0.3398f));
}

CPU_INLINE void
add_classifier(Lanes *restrict lotteries, Lanes *restrict scores, int *restrict choices,
               int outcomes, float weight, float hardness)
{
	Lanes highest;
	Lanes sum = {0};

	lanes_highest(scores, outcomes, highest, choices);
	for (int y = 0; y < outcomes; y++)
		EACH_LANE(i)
		{
			scores[y][i] = rough_exp(scores[y][i] - highest[i]);
			sum[i] += scores[y][i];
		}
	EACH_LANE(i)
	sum[i] = 1 / sum[i];
	for (int y = 0; y < outcomes; y++)
		EACH_LANE(i)
		{
			scores[y][i] *= sum[i];
			lotteries[y][i] +=
			    (choices[i] == y ? weight * hardness : 0) + weight * (1 - hardness) * scores[y][i];
		}
}

/* What the objective gains, times the number of people, by a person's chance of an outcome. */
CPU_INLINE void
find_costs(const Pass *pass, const Tile *tile, Lanes *restrict costs)
{
	int outcomes = pass->scaling->outcomes;
	float price = pass->lambda / (TILE - 1);
	Lanes bars;
	Lanes envy_counts = {0};

	memset(costs, 0, outcomes * sizeof(Lanes));
	tile_envy_bars(tile, outcomes, pass->lotteries, pass->tolerance, bars);
	meeting_run(&(Meeting){outcomes, tile->utility, bars, pass->lotteries, envy_counts, costs});
	for (int y = 0; y < outcomes; y++)
		EACH_LANE(i)
	costs[y][i] = tile->loss[y][i] + price * (costs[y][i] - envy_counts[i] * tile->utility[y][i]);
}

/* Turns the softmax into slopes by the scores, and adds to the slopes by the weight. */
CPU_INLINE void
pass_back(Lanes *restrict soft, const int *restrict choices, const Lanes *restrict costs,
          int outcomes, float weight, float hardness, float *restrict weight_slopes)
{
	Lanes expected = {0};
	Lanes chosen = {0};

	for (int y = 0; y < outcomes; y++)
		EACH_LANE(i)
		{
			float cost = costs[y][i];

			expected[i] += soft[y][i] * cost;
			chosen[i] += choices[i] == y ? cost : 0;
		}
	for (int y = 0; y < outcomes; y++)
		EACH_LANE(i)
	soft[y][i] *= weight * (costs[y][i] - expected[i]);
	EACH_LANE(i)
	weight_slopes[i] += hardness * chosen[i] + (1 - hardness) * expected[i];
}

CPU_INLINE void
descent_pass_body(const Pass *pass, const Tile *tile)
{
	int outcomes = pass->scaling->outcomes;
	float constant_weight = pass->weights[pass->count];

	memset(pass->lotteries, 0, outcomes * sizeof(Lanes));
	EACH_LANE(i)
	pass->lotteries[pass->constant][i] = constant_weight;
	for (int k = 0; k < pass->count; k++)
		add_classifier(pass->lotteries, pass->scores + (size_t) k * outcomes,
		               pass->choices + k * TILE, outcomes, pass->weights[k], pass->hardness);
	find_costs(pass, tile, pass->costs);
	for (int k = 0; k < pass->count; k++)
		pass_back(pass->scores + (size_t) k * outcomes, pass->choices + k * TILE, pass->costs,
		          outcomes, pass->weights[k], pass->hardness, pass->weight_slopes + k * TILE);
	EACH_LANE(i)
	pass->weight_slopes[pass->count * TILE + i] += pass->costs[pass->constant][i];
}

static void descent_pass(const Pass *pass, const Tile *tile);
CPU_DISPATCH(descent_pass, (const Pass *pass, const Tile *tile), (pass, tile))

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
		float sums[MATRIX_ALIGN] = {0};

		for (int first = 0; first < TILE; first += MATRIX_ALIGN)
			for (int i = 0; i < MATRIX_ALIGN; i++)
				sums[i] += pass->weight_slopes[k * TILE + first + i];
		slopes[k] = 0;
		for (int i = 0; i < MATRIX_ALIGN; i++)
			slopes[k] += sums[i];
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
	const Goal *goal = &descent->goal;
	int rows = mix->count * scaling->outcomes;
	/* Without a tolerance the objective is linear in the constant's weight: it is all or nothing.
	 */
	int weighted = mix->count + (goal->tolerance > 0);
	float *logits = floats_new(weighted);
	float *weights = floats_new(mix->count + 1);
	Adam by_coefficient = adam_new(mix->count * mix->size);
	Adam by_logit = adam_new(weighted);
	Pass pass = {.scaling = scaling,
	             .count = mix->count,
	             .constant = mix->constant,
	             .lambda = (float) goal->lambda,
	             .tolerance = (float) goal->tolerance,
	             .weights = weights,
	             .weight_slopes = *LANES_NEW(mix->count + 1),
	             .scores = LANES_NEW(rows),
	             .choices = WORK_ALLOC(int, mix->count *TILE),
	             .lotteries = LANES_NEW(scaling->outcomes),
	             .costs = LANES_NEW(scaling->outcomes)};
	float scale = (float) (1 / (goal_stakes(goal, scaling) * descent->tiles_per_step * TILE));
	int next = (int) (random_unit(random) * tiles->count);
	double weight_rate = WEIGHT_RATE;

	for (int k = 0; k < weighted; k++)
		logits[k] = (float) log(fmax(mix->weights[k], LEAST_START_WEIGHT / mix->count));
	for (int step = 1; step <= descent->steps; step++)
	{
		double done = (double) step / descent->steps;
		double slowing = (1 + cos(M_PI * done)) / 2;

		pass.hardness = done < descent->soft_share ? (float) (done / descent->soft_share) : 1;
		weights_from_logits(logits, weighted, weights);
		for (int i = 0; i < descent->tiles_per_step; i++, next = (next + 1) % tiles->count)
		{
			const Tile *tile = &tiles->tiles[next];

			work_check_interrupts();
			tile_scores(scaling, tile, mix->coefficients, rows, pass.scores);
			descent_pass(&pass, tile);
			tile_coefficient_slopes(scaling, tile, pass.scores, rows, by_coefficient.slopes,
			                        i == 0);
		}
		find_logit_slopes(&pass, weighted, by_logit.slopes);
		adam_step(&by_coefficient, mix->coefficients, (float) (descent->rate * slowing), scale,
		          (float) (descent->decay / mix->count));
		adam_step(&by_logit, logits, (float) (weight_rate * slowing), scale, 0);
	}
	for (int k = 0; k <= mix->count; k++)
		mix->weights[k] = weights[k];

	floats_free(logits);
	floats_free(weights);
	adam_free(&by_coefficient);
	adam_free(&by_logit);
	floats_free(pass.weight_slopes);
	floats_free(*pass.scores);
	work_free(pass.choices);
	floats_free(*pass.lotteries);
	floats_free(*pass.costs);
}
