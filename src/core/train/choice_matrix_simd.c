#include "core/train/choice_matrix.h"

#include <math.h>
#include <string.h>

#include "core/train/matrix.h"
#include "core/train/steps.h"

/*
 * The budget of pairs of tiles for one score. It shrinks in proportion beyond this many outcomes.
 */
#define MAX_TILE_PAIRS 256
#define TILE_PAIR_OUTCOMES 32

static int *
choices_of(const ChoiceMatrix *matrix, int tile, int component)
{
	return matrix->choices + ((size_t) tile * matrix->components + component) * TILE;
}

static Lanes *
lanes_of(const ChoiceMatrix *matrix, Lanes *table, int tile)
{
	return table + (size_t) tile * matrix->tiles->scaling->outcomes;
}

/* The sum, over a tile's people, of each one's value for the outcome that they get. */
static double
sum_chosen(const Lanes *values, const int *choices, int people)
{
	double sum = 0;

	for (int i = 0; i < people; i++)
		sum += values[choices[i]][i];
	return sum;
}

ChoiceMatrix *
choice_matrix_new(const Tiles *tiles, const Mix *mix)
{
	int outcomes = tiles->scaling->outcomes;
	int components = mix->count + 1;
	ChoiceMatrix *matrix = WORK_ALLOC(ChoiceMatrix, 1);
	Lanes *scores = LANES_NEW(outcomes);

	*matrix = (ChoiceMatrix){.tiles = tiles,
	                         .components = components,
	                         .choices = WORK_ALLOC(int, (size_t) tiles->count * components * TILE),
	                         .losses = WORK_ALLOC(double, components),
	                         .takers = WORK_ALLOC(int, components *outcomes),
	                         .gradients = WORK_ALLOC(double, components),
	                         .lotteries = LANES_NEW((size_t) tiles->count * outcomes),
	                         .enviers_utility = LANES_NEW((size_t) tiles->count * outcomes),
	                         .thresholds = LANES_NEW(tiles->count),
	                         .envy_counts = LANES_NEW(tiles->count)};
	for (int t = 0; t < tiles->count; t++)
		for (int k = 0; k < components; k++)
		{
			const Tile *tile = &tiles->tiles[t];
			int *choices = choices_of(matrix, t, k);

			if (k < mix->count)
				tile_choose(tiles->scaling, tile, mix_classifier(mix, k), scores, choices);
			else
				EACH_LANE (i)
					choices[i] = tile->constant[i];
			matrix->losses[k] += sum_chosen(tile->loss, choices, tile->people) / tiles->people;
			for (int i = 0; i < tile->people; i++)
				matrix->takers[k * outcomes + choices[i]]++;
		}
	floats_free(*scores);
	return matrix;
}

void
choice_matrix_free(ChoiceMatrix *matrix)
{
	work_free(matrix->choices);
	work_free(matrix->losses);
	work_free(matrix->takers);
	work_free(matrix->gradients);
	floats_free(*matrix->lotteries);
	floats_free(*matrix->enviers_utility);
	floats_free(*matrix->thresholds);
	floats_free(*matrix->envy_counts);
	work_free(matrix);
}

/* The lanes past a tile's people get nothing and want nothing, so they are in no envious pair. */
static void
find_lotteries(ChoiceMatrix *matrix, int t, const double *weights, double tolerance)
{
	const Tile *tile = &matrix->tiles->tiles[t];
	int outcomes = matrix->tiles->scaling->outcomes;
	Lanes *lotteries = lanes_of(matrix, matrix->lotteries, t);

	work_check_interrupts();
	memset(lotteries, 0, outcomes * sizeof(Lanes));
	memset(lanes_of(matrix, matrix->enviers_utility, t), 0, outcomes * sizeof(Lanes));
	memset(matrix->envy_counts[t], 0, sizeof(Lanes));
	for (int k = 0; k < matrix->components; k++)
	{
		const int *choices = choices_of(matrix, t, k);
		float weight = (float) weights[k];

		for (int i = 0; weight > 0 && i < tile->people; i++)
			lotteries[choices[i]][i] += weight;
	}
	tile_envy_thresholds(tile, outcomes, lotteries, (float) tolerance, matrix->thresholds[t]);
}

/* Finds who envies the people of one tile, and returns the number of pairs that it compared. */
static double
compare_with_enviers(ChoiceMatrix *matrix, int envied)
{
	const Tiles *tiles = matrix->tiles;
	double tile_pairs =
	    MAX_TILE_PAIRS * fmin(1, (double) TILE_PAIR_OUTCOMES / tiles->scaling->outcomes);
	int reach = (int) (tile_pairs / tiles->count);
	double pairs = -tiles->tiles[envied].people;

	for (int step = 0; step == 0 || (step < reach && step < tiles->count); step++)
	{
		int envier = (envied + step) % tiles->count;

		work_check_interrupts();
		tile_pair_compare(
		    &(TilePair){.outcomes = tiles->scaling->outcomes,
		                .utility = tiles->tiles[envier].utility,
		                .thresholds = matrix->thresholds[envier],
		                .lotteries = lanes_of(matrix, matrix->lotteries, envied),
		                .envy_counts = matrix->envy_counts[envier],
		                .enviers_utility = lanes_of(matrix, matrix->enviers_utility, envied)});
		pairs += tiles->tiles[envier].people * tiles->tiles[envied].people;
	}
	return pairs;
}

/*
 * Adds one tile to the subgradient. An outcome raises the total envy by its utility to those who
 * envy its holder, and lowers it by its utility to the holder, once for each person whom they envy.
 * Returns the number of envious pairs.
 */
static double
add_gradients(ChoiceMatrix *matrix, int t)
{
	const Tile *tile = &matrix->tiles->tiles[t];
	Lanes *net = lanes_of(matrix, matrix->enviers_utility, t);
	const Lanes *utility = tile->utility;
	const float *envy_counts = matrix->envy_counts[t];

	work_check_interrupts();
	for (int y = 0; y < matrix->tiles->scaling->outcomes; y++)
		EACH_LANE (i)
			net[y][i] -= envy_counts[i] * utility[y][i];
	for (int k = 0; k < matrix->components - 1; k++)
		matrix->gradients[k] += sum_chosen(net, choices_of(matrix, t, k), tile->people);
	return lanes_sum(envy_counts);
}

MixScore
choice_matrix_score(ChoiceMatrix *matrix, const double *weights, double tolerance)
{
	int count = matrix->tiles->count;
	double pairs = 0;
	double envious = 0;

	memset(matrix->gradients, 0, matrix->components * sizeof(double));
	for (int t = 0; t < count; t++)
		find_lotteries(matrix, t, weights, tolerance);
	for (int t = 0; t < count; t++)
		pairs += compare_with_enviers(matrix, t);
	for (int t = 0; t < count; t++)
		envious += add_gradients(matrix, t);
	pairs = pairs > 0 ? pairs : 1;

	MixScore score = {.rate = envious / pairs};

	for (int k = 0; k < matrix->components; k++)
	{
		matrix->gradients[k] = (matrix->gradients[k] - tolerance * envious) / pairs;
		score.loss += weights[k] * matrix->losses[k];
		score.excess += weights[k] * matrix->gradients[k];
	}
	return score;
}

double
choice_matrix_saving_error(const ChoiceMatrix *matrix)
{
	const Tiles *tiles = matrix->tiles;
	double sum = 0;
	double squares = 0;

	for (int t = 0; t < tiles->count; t++)
	{
		const Lanes *loss = tiles->tiles[t].loss;
		const Lanes *lotteries = lanes_of(matrix, matrix->lotteries, t);

		for (int i = 0; i < tiles->tiles[t].people; i++)
		{
			double saving = loss[tiles->tiles[t].constant[i]][i];

			for (int y = 0; y < tiles->scaling->outcomes; y++)
				saving -= lotteries[y][i] * loss[y][i];
			sum += saving;
			squares += saving * saving;
		}
	}
	return sqrt(fmax(0, squares - sum * sum / tiles->people)) / tiles->people;
}

void
choice_matrix_shares(const ChoiceMatrix *matrix, const double *weights, double *shares)
{
	int outcomes = matrix->tiles->scaling->outcomes;

	memset(shares, 0, outcomes * sizeof(double));
	for (int k = 0; k < matrix->components; k++)
		for (int y = 0; y < outcomes; y++)
			shares[y] += weights[k] * matrix->takers[k * outcomes + y] / matrix->tiles->people;
}

double
mix_objective(const Mix *mix, const Tiles *tiles, const Goal *goal)
{
	ChoiceMatrix *matrix = choice_matrix_new(tiles, mix);
	double objective =
	    objective_value(choice_matrix_score(matrix, mix->weights, goal->tolerance), goal);

	choice_matrix_free(matrix);
	return objective;
}
