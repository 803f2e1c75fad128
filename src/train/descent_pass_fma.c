/*
 * A choice has no slope, so each classifier stands in as the softmax of its scores.
 *
 * Forwards, the softmax hardens into a draw. Otherwise a classifier that is unsure of everyone
 * would seem to cause no envy. Backwards, the slope of the expected cost vanishes where a
 * classifier is sure and wrong, which traps the descent. So the slope is that of -log(E[exp(-tilt *
 * cost)]) / tilt, which does not vanish there, and which becomes the expected cost as the tilt
 * falls to 0.
 */
#include "train/descent_pass.h"

#include <math.h>
#include <string.h>

#include "base/cpu.h"
#include "train/matrix.h"
#include "train/steps.h"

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

/* Turns the scores into their softmax, and adds the classifier's share to the lotteries. */
CPU_INLINE void
pass_forward(Pass *pass, Lanes *restrict scores, float *restrict draws, float weight)
{
	Lanes *restrict lotteries = pass->lotteries;
	uint32_t *restrict generators = pass->generators;
	int outcomes = pass->outcomes;
	float hard = weight * pass->hardness;
	Lanes highest;
	Lanes sum = {0};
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

/* A cost is what a person's chance of an outcome adds to the tile's objective. */
CPU_INLINE void
find_costs(const Pass *pass, const Tile *tile)
{
	Lanes *restrict costs = pass->costs;
	Lanes *restrict appeals = pass->appeals;
	const Lanes *restrict utility = tile->utility;
	const Lanes *restrict loss = tile->loss;
	int outcomes = pass->outcomes;
	float price = pass->lambda / (TILE - 1);
	float tilt = pass->tilt;
	Lanes bars;
	Lanes envy_counts = {0};
	Lanes lowest;

	memset(costs, 0, outcomes * sizeof(Lanes));
	tile_envy_bars(tile, outcomes, pass->lotteries, pass->tolerance, bars);
	meeting_run(&(Meeting){outcomes, utility, bars, pass->lotteries, envy_counts, costs});
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			costs[y][i] = loss[y][i] + price * (costs[y][i] - envy_counts[i] * utility[y][i]);
	memcpy(lowest, costs[0], sizeof(Lanes));
	for (int y = 1; y < outcomes; y++)
		EACH_LANE (i)
			lowest[i] = costs[y][i] < lowest[i] ? costs[y][i] : lowest[i];
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			appeals[y][i] = rough_exp(tilt * (lowest[i] - costs[y][i]));
}

/* Turns the softmax into slopes by the scores. */
CPU_INLINE void
pass_back(const Pass *pass, Lanes *restrict soft, const float *restrict draws, float weight,
          float *restrict weight_slopes)
{
	const Lanes *restrict costs = pass->costs;
	const Lanes *restrict appeals = pass->appeals;
	int outcomes = pass->outcomes;
	float hardness = pass->hardness;
	float factor = weight / pass->tilt;
	Lanes cost = {0};
	Lanes appeal = {0};

	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
		{
			float share = (draws[i] == (float) y ? hardness : 0) + (1 - hardness) * soft[y][i];

			cost[i] += share * costs[y][i];
			appeal[i] += soft[y][i] * appeals[y][i];
		}
	EACH_LANE (i)
	{
		weight_slopes[i] += cost[i];
		appeal[i] = factor / appeal[i];
	}
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (i)
			soft[y][i] *= factor - appeals[y][i] * appeal[i];
}

CPU_INLINE void
pass_run_body(Pass *pass, const Tile *tile)
{
	size_t outcomes = pass->outcomes;
	float constant_weight = pass->weights[pass->count];

	memset(pass->lotteries, 0, outcomes * sizeof(Lanes));
	EACH_LANE (i)
		pass->lotteries[pass->constant][i] = constant_weight;
	for (int k = 0; k < pass->count; k++)
		pass_forward(pass, pass->scores + k * outcomes, pass->draws[k], pass->weights[k]);
	find_costs(pass, tile);
	for (int k = 0; k < pass->count; k++)
		pass_back(pass, pass->scores + k * outcomes, pass->draws[k], pass->weights[k],
		          pass->weight_slopes[k]);
	EACH_LANE (i)
		pass->weight_slopes[pass->count][i] += pass->costs[pass->constant][i];
}

CPU_DISPATCH(pass_run, (Pass * pass, const Tile *tile), (pass, tile))

Pass
pass_new(const Mix *mix, int outcomes, const Goal *goal, Random *random)
{
	int count = mix->count;
	Pass pass = {.outcomes = outcomes,
	             .count = count,
	             .constant = mix->constant,

	             .tolerance = (float) goal->tolerance,
	             .weights = floats_new(count + 1),
	             .scores = LANES_NEW((count + 3) * outcomes + 2 * count + 1)};

	pass.lotteries = pass.scores + count * outcomes;
	pass.costs = pass.lotteries + outcomes;
	pass.appeals = pass.costs + outcomes;
	pass.draws = pass.appeals + outcomes;
	pass.weight_slopes = pass.draws + count;
	EACH_LANE (i)
		pass.generators[i] = (uint32_t) (random_unit(random) * UINT32_MAX);
	return pass;
}

void
pass_free(Pass *pass)
{
	floats_free(pass->weights);
	floats_free(*pass->scores);
}
