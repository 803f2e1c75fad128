#include "core/train/descent_pass.h"

#include <math.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/train/matrix.h"
#include "core/train/steps.h"

#define LOWEST_POWER (-29)
#define FLOAT_EXPONENT_BIAS 127

/* Within 0.3% of exp(x), for x up to 0. It stops falling long before products turn subnormal. */
CPU_INLINE float
rough_exp(float x)
{
	/* A comparison in place of fabsf() would keep GCC from vectorising the callers. */
	float above = x * (float) M_LOG2E - LOWEST_POWER;
	float power = (above + fabsf(above)) / 2 + (FLOAT_EXPONENT_BIAS + LOWEST_POWER);
	int32_t whole = (int32_t) power;
	float part = power - (float) whole;
	float scale;

	whole <<= 23;
	memcpy(&scale, &whole, sizeof(scale));
	return scale * (1 + part * (0.6602f + part * 0.3398f));
}

/*
 * Turns one classifier's scores into their softmax q, draws an outcome from it, and adds the
 * classifier's part to the lotteries.
 */
CPU_INLINE void
pass_forward(Pass *pass, Lanes *restrict scores, float *restrict draws, float weight)
{
	Lanes *restrict lotteries = pass->lotteries;
	uint32_t *restrict generators = pass->generators;
	int outcomes = pass->outcomes;
	float hard = weight * pass->hardness;
	Lanes highest;
	Lanes sum = {};
	Lanes left;

	memcpy(highest, scores[0], sizeof(Lanes));
	for (int y = 1; y < outcomes; y++)
		EACH_LANE (i)
			highest[i] = lane_max(scores[y][i], highest[i]);
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			sum[i] += scores[y][i] = rough_exp(scores[y][i] - highest[i]);
	EACH_LANE (i)
	{
		generators[i] = generators[i] * 1664525 + 1013904223;
		left[i] = (float) (int32_t) (generators[i] >> 8) * 0x1p-24f * sum[i];
		sum[i] = 1 / sum[i];
		draws[i] = 0;
	}
	for (int y = 0; y < outcomes - 1; y++)
		EACH_LANE (i)
		{
			left[i] -= scores[y][i];
			draws[i] += left[i] > 0 ? 1.0f : 0.0f;
		}
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
		{
			scores[y][i] *= sum[i];
			lotteries[y][i] += (draws[i] == (float) y ? hard : 0) + (weight - hard) * scores[y][i];
		}
}

/* Computes the costs c, and exp(-tilt * c) relative to each person's cheapest outcome. */
CPU_INLINE void
find_costs(const Pass *pass, const Tile *tile)
{
	Lanes *restrict costs = pass->costs;
	Lanes *restrict tilted = pass->tilted;
	const Lanes *restrict utility = tile->utility;
	const Lanes *restrict loss = tile->loss;
	int outcomes = pass->outcomes;
	float price = pass->lambda / (TILE - 1);
	float tilt = pass->tilt;
	Lanes thresholds;
	Lanes envy_counts = {};
	Lanes lowest;

	memset(costs, 0, outcomes * sizeof(Lanes));
	tile_envy_thresholds(tile, outcomes, pass->lotteries, pass->tolerance, thresholds);
	tile_pair_compare(
	    &(TilePair){outcomes, utility, thresholds, pass->lotteries, envy_counts, costs});
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			costs[y][i] = loss[y][i] + pass->prices[y] +
			              price * (costs[y][i] - envy_counts[i] * utility[y][i]);
	memcpy(lowest, costs[0], sizeof(Lanes));
	for (int y = 1; y < outcomes; y++)
		EACH_LANE (i)
			lowest[i] = costs[y][i] < lowest[i] ? costs[y][i] : lowest[i];
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			tilted[y][i] = rough_exp(tilt * (lowest[i] - costs[y][i]));
}

/*
 * Replaces one classifier's softmax by the gradient with respect to its scores. Adds the expected
 * cost, which is the gradient with respect to its weight, to `weight_gradients`.
 */
CPU_INLINE void
pass_back(const Pass *pass, Lanes *restrict soft, const float *restrict draws, float weight,
          float *restrict weight_gradients)
{
	const Lanes *restrict costs = pass->costs;
	const Lanes *restrict tilted = pass->tilted;
	int outcomes = pass->outcomes;
	float hardness = pass->hardness;
	float factor = weight / pass->tilt;
	Lanes cost = {};
	Lanes tilted_sum = {};

	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
		{
			float share = (draws[i] == (float) y ? hardness : 0) + (1 - hardness) * soft[y][i];

			cost[i] += share * costs[y][i];
			tilted_sum[i] += soft[y][i] * tilted[y][i];
		}
	EACH_LANE (i)
	{
		weight_gradients[i] += cost[i];
		tilted_sum[i] = factor / tilted_sum[i];
	}
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			soft[y][i] *= factor - tilted[y][i] * tilted_sum[i];
}

CPU_INLINE void
pass_run_body(Pass *pass, const Tile *tile)
{
	size_t outcomes = pass->outcomes;
	float constant_weight = pass->weights[pass->count];

	memset(pass->lotteries, 0, outcomes * sizeof(Lanes));
	EACH_LANE (i)
		pass->lotteries[tile->constant[i]][i] = constant_weight;
	for (int k = 0; k < pass->count; k++)
		pass_forward(pass, pass->scores + k * outcomes, pass->draws[k], pass->weights[k]);
	find_costs(pass, tile);
	for (int k = 0; k < pass->count; k++)
		pass_back(pass, pass->scores + k * outcomes, pass->draws[k], pass->weights[k],
		          pass->weight_gradients[k]);
	EACH_LANE (i)
		pass->weight_gradients[pass->count][i] += pass->costs[tile->constant[i]][i];
}

CPU_DISPATCH(pass_run, (Pass * pass, const Tile *tile), (pass, tile))

Pass
pass_new(const Mix *mix, int outcomes, const Goal *goal, Random *random)
{
	int count = mix->count;
	Pass pass = {.outcomes = outcomes,
	             .count = count,
	             .tolerance = (float) goal->tolerance,
	             .weights = floats_new(count + 1),
	             .prices = floats_new(outcomes),
	             .scores = LANES_NEW((count + 3) * outcomes + 2 * count + 1)};

	pass.lotteries = pass.scores + count * outcomes;
	pass.costs = pass.lotteries + outcomes;
	pass.tilted = pass.costs + outcomes;
	pass.draws = pass.tilted + outcomes;
	pass.weight_gradients = pass.draws + count;
	EACH_LANE (i)
		pass.generators[i] = (uint32_t) (random_unit(random) * UINT32_MAX);
	return pass;
}

void
pass_free(Pass *pass)
{
	floats_free(pass->weights);
	floats_free(pass->prices);
	floats_free(*pass->scores);
}
