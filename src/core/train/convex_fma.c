/*
 * The published algorithm (Balcan, Dick, Noothigattu and Procaccia, 2019): with preset weights,
 * each classifier in turn minimises a convex upper bound on loss and envy, given those before it.
 * Here that is done by subgradient steps on tiles of people, so that it scales.
 */
#include "core/train/method.h"

#include <math.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/train/matrix.h"
#include "core/train/steps.h"
#include "core/train/weights.h"

#define LEARNING_RATE 0.03

/* With n people, each classifier takes this many times sqrt(n) steps. */
#define STEPS 30
#define MAX_COUNTED_PEOPLE 10000

/* One classifier's problem, and room to work on a tile of it. */
typedef struct Surrogate
{
	int outcomes;
	float weight;
	float lambda;
	float tolerance;
	Lanes *scores;
	Lanes *gradients; /* with respect to the scores */
	Lanes *scratch;
} Surrogate;

/* Each person's outcome with the highest score plus `sign` times its value. */
CPU_INLINE void
find_highest(const Surrogate *surrogate, const Lanes *values, float sign, float *highest,
             int *positions)
{
	Lanes *restrict sums = surrogate->scratch;
	const Lanes *scores = surrogate->scores;

	for (int y = 0; y < surrogate->outcomes; y++)
		EACH_LANE (i)
			sums[y][i] = scores[y][i] + sign * values[y][i];
	lanes_highest(sums, surrogate->outcomes, highest, positions);
}

/* Adds the gradients of an envier's term max(u + s[envied]) - s[envied][worst], where it counts. */
CPU_INLINE float
add_envier(const Surrogate *surrogate, const Tile *tile, int envier, const float *restrict earlier,
           float own)
{
	const Lanes *restrict scores = surrogate->scores;
	Lanes *restrict gradients = surrogate->gradients;
	int outcomes = surrogate->outcomes;
	int worst = tile->worst[envier];
	float weight = surrogate->weight;
	Lanes highest;
	Lanes position = {};
	Lanes counts;

	EACH_LANE (j)
		highest[j] = -INFINITY;
	for (int y = 0; y < outcomes; y++)
	{
		float utility = tile->utility[y][envier];

		EACH_LANE (j)
		{
			float sum = utility + scores[y][j];

			position[j] = lane_max(position[j], sum > highest[j] ? (float) y : 0);
			highest[j] = lane_max(sum, highest[j]);
		}
	}
	EACH_LANE (j)
		counts[j] = earlier[j] + weight * (highest[j] - scores[worst][j]) + own > 0 && j != envier;
	for (int y = 0; y < outcomes; y++)
		EACH_LANE (j)
		{
			float count = counts[j];

			gradients[y][j] += position[j] == (float) y ? count : 0;
		}
	EACH_LANE (j)
		gradients[worst][j] -= counts[j];
	return lanes_sum(counts);
}

/* `so_far` is what the earlier classifiers give each person. */
CPU_INLINE void
surrogate_gradients_body(const Surrogate *surrogate, const Tile *tile, const Lanes *so_far)
{
	Lanes *gradients = surrogate->gradients;
	float price = surrogate->lambda * surrogate->weight / (TILE - 1);
	_Alignas(64) Lanes earlier[TILE];
	Lanes unused;
	Lanes own;
	Lanes counts;
	int costliest[TILE];
	int poorest[TILE];

	find_highest(surrogate, tile->loss, 1, unused, costliest);
	find_highest(surrogate, tile->utility, -1, own, poorest);
	tile_pair_utilities(tile->utility, so_far, surrogate->outcomes, earlier);
	memset(gradients, 0, surrogate->outcomes * sizeof(Lanes));
	EACH_LANE (i)
	{
		float own_term = surrogate->weight * (own[i] - surrogate->scores[tile->best[i]][i]) -
		                 earlier[i][i] - surrogate->tolerance;

		counts[i] = add_envier(surrogate, tile, i, earlier[i], own_term);
	}
	for (int y = 0; y < surrogate->outcomes; y++)
		EACH_LANE (i)
			gradients[y][i] =
			    price * (gradients[y][i] +
			             counts[i] * (float) ((poorest[i] == y) - (tile->best[i] == y))) +
			    (float) ((costliest[i] == y) - (tile->cheapest[i] == y));
}

static void surrogate_gradients(const Surrogate *surrogate, const Tile *tile, const Lanes *so_far);
CPU_DISPATCH(surrogate_gradients,
             (const Surrogate *surrogate, const Tile *tile, const Lanes *so_far),
             (surrogate, tile, so_far))

/* The published classifiers have no intercepts. */
static void
project_through_origin(const Scaling *scaling, float *coefficients)
{
	for (int y = 0; scaling->origin && y < scaling->outcomes; y++)
	{
		float *row = coefficients + (size_t) y * scaling->width;
		double along = 0;

		for (int i = 0; i < scaling->inputs; i++)
			along += row[i] * scaling->origin[i];
		for (int i = 0; i < scaling->inputs; i++)
			row[i] -= (float) (along * scaling->origin[i]);
	}
}

static void
minimise(const Surrogate *surrogate, const Tiles *tiles, const Lanes *so_far, int steps,
         float *coefficients)
{
	const Scaling *scaling = tiles->scaling;
	size_t outcomes = scaling->outcomes;
	Adam adam = adam_new(outcomes * scaling->width, steps);
	float rate = (float) (LEARNING_RATE * fmin(1, sqrt(10.0 / scaling->inputs)));

	for (int step = 0, next = 0; step < steps; step++)
	{
		for (int i = 0; i < TILES_PER_STEP; i++, next = (next + 1) % tiles->count)
		{
			const Tile *tile = &tiles->tiles[next];

			tile_scores(scaling, tile, coefficients, scaling->outcomes, surrogate->scores);
			surrogate_gradients(surrogate, tile, so_far + next * outcomes);
			tile_coefficient_gradients(scaling, tile, surrogate->gradients, scaling->outcomes,
			                           adam.gradients, i == 0);
		}
		project_through_origin(scaling, adam.gradients);
		adam_step(&adam, coefficients, rate, 1.0f / (TILES_PER_STEP * TILE), 0);
		project_through_origin(scaling, coefficients);
	}
	adam_free(&adam);
}

static void
add_choices(const Surrogate *surrogate, const Tiles *tiles, const float *coefficients,
            Lanes *so_far)
{
	for (int t = 0; t < tiles->count; t++, so_far += surrogate->outcomes)
	{
		int choices[TILE];

		tile_choose(tiles->scaling, &tiles->tiles[t], coefficients, surrogate->scores, choices);
		EACH_LANE (i)
			so_far[choices[i]][i] += surrogate->weight;
	}
}

Mix *
convex_fit(Training *training, const Goal *goal)
{
	const Scaling *scaling = training->scaling;
	int count = training->components;
	int outcomes = scaling->outcomes;
	double length = STEPS * sqrt(fmin(fmax(training->people.count, 100), MAX_COUNTED_PEOPLE));
	int steps =
	    affordable_steps(training->effort == EFFORT_DRAFT ? length / 4 : length, scaling, count);
	Mix *mix = mix_new(scaling, count);
	Tiles *tiles = tiles_new_full(scaling, &training->people, &training->random);
	Lanes *so_far = LANES_NEW((size_t) tiles->count * outcomes);
	Surrogate surrogate = {.outcomes = outcomes,
	                       .lambda = (float) goal->lambda,
	                       .tolerance = (float) goal->tolerance,
	                       .scores = LANES_NEW(3 * outcomes)};

	surrogate.gradients = surrogate.scores + outcomes;
	surrogate.scratch = surrogate.gradients + outcomes;
	mix->weights[count] = 0;
	for (int k = 0; k < count; k++)
	{
		work_progress("training", k, count);
		mix->weights[k] = ldexp(1, k < count - 1 ? -k - 1 : -k);
		surrogate.weight = (float) mix->weights[k];
		minimise(&surrogate, tiles, so_far, steps, mix_classifier(mix, k));
		add_choices(&surrogate, tiles, mix_classifier(mix, k), so_far);
	}
	floats_free(*surrogate.scores);
	floats_free(*so_far);
	tiles_free(tiles);
	if (training->optimize_weights)
	{
		People scored = people_at_most(&training->people, MAX_SCORED_PEOPLE);

		tiles = tiles_new(scaling, &scored);
		optimize_weights(mix, tiles, goal,
		                 training->effort == EFFORT_DRAFT ? WEIGHTS_ROUGH_GAP : WEIGHTS_FINE_GAP);
		tiles_free(tiles);
	}
	return mix;
}
