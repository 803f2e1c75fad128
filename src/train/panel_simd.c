#include "train/panel.h"

#include <math.h>
#include <string.h>

#include "train/matrix.h"
#include "train/steps.h"

/* Meetings of two tiles, for as many outcomes or fewer. */
#define MEETINGS 256
#define MEETING_OUTCOMES 32

static int *
choices_of(const Panel *panel, int tile, int component)
{
	return panel->choices + ((size_t) tile * panel->components + component) * TILE;
}

static Lanes *
lanes_of(const Panel *panel, Lanes *table, int tile)
{
	return table + (size_t) tile * panel->tiles->scaling->outcomes;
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

Panel *
panel_new(const Tiles *tiles, const Mix *mix)
{
	int outcomes = tiles->scaling->outcomes;
	int components = mix->count + 1;
	Panel *panel = WORK_ALLOC(Panel, 1);
	Lanes *scores = LANES_NEW(outcomes);

	*panel = (Panel){.tiles = tiles,
	                 .components = components,
	                 .choices = WORK_ALLOC(int, (size_t) tiles->count *components *TILE),
	                 .losses = WORK_ALLOC(double, components),
	                 .slopes = WORK_ALLOC(double, components),
	                 .lotteries = LANES_NEW((size_t) tiles->count * outcomes),
	                 .coveted = LANES_NEW((size_t) tiles->count * outcomes),
	                 .bars = LANES_NEW(tiles->count),
	                 .envy_counts = LANES_NEW(tiles->count)};
	for (int t = 0; t < tiles->count; t++)
		for (int k = 0; k < components; k++)
		{
			const Tile *tile = &tiles->tiles[t];
			int *choices = choices_of(panel, t, k);

			if (k < mix->count)
				tile_choose(tiles->scaling, tile, mix_classifier(mix, k), scores, choices);
			else
				EACH_LANE (i)
					choices[i] = mix->constant;
			panel->losses[k] += sum_chosen(tile->loss, choices, tile->people) / tiles->people;
		}
	floats_free(*scores);
	return panel;
}

void
panel_free(Panel *panel)
{
	work_free(panel->choices);
	work_free(panel->losses);
	work_free(panel->slopes);
	floats_free(*panel->lotteries);
	floats_free(*panel->coveted);
	floats_free(*panel->bars);
	floats_free(*panel->envy_counts);
	work_free(panel);
}

/* The lanes past a tile's people get nothing and want nothing, so they are in no envious pair. */
static void
deal_lotteries(Panel *panel, int t, const double *weights, double tolerance)
{
	const Tile *tile = &panel->tiles->tiles[t];
	int outcomes = panel->tiles->scaling->outcomes;
	Lanes *lotteries = lanes_of(panel, panel->lotteries, t);

	work_check_interrupts();
	memset(lotteries, 0, outcomes * sizeof(Lanes));
	memset(lanes_of(panel, panel->coveted, t), 0, outcomes * sizeof(Lanes));
	memset(panel->envy_counts[t], 0, sizeof(Lanes));
	for (int k = 0; k < panel->components; k++)
	{
		const int *choices = choices_of(panel, t, k);
		float weight = (float) weights[k];

		for (int i = 0; weight > 0 && i < tile->people; i++)
			lotteries[choices[i]][i] += weight;
	}
	tile_envy_bars(tile, outcomes, lotteries, (float) tolerance, panel->bars[t]);
}

/* Returns the number of pairs. */
static double
meet(Panel *panel, int envied)
{
	const Tiles *tiles = panel->tiles;
	double meetings = MEETINGS * fmin(1, (double) MEETING_OUTCOMES / tiles->scaling->outcomes);
	int reach = (int) (meetings / tiles->count);
	double pairs = -tiles->tiles[envied].people;

	for (int step = 0; step == 0 || (step < reach && step < tiles->count); step++)
	{
		int envier = (envied + step) % tiles->count;

		work_check_interrupts();
		meeting_run(&(Meeting){.outcomes = tiles->scaling->outcomes,
		                       .utility = tiles->tiles[envier].utility,
		                       .bars = panel->bars[envier],
		                       .lotteries = lanes_of(panel, panel->lotteries, envied),
		                       .envy_counts = panel->envy_counts[envier],
		                       .coveted = lanes_of(panel, panel->coveted, envied)});
		pairs += tiles->tiles[envier].people * tiles->tiles[envied].people;
	}
	return pairs;
}

/* An outcome adds to the envy of whoever gets it, and takes from the envy that they feel. */
static double
add_slopes(Panel *panel, int t)
{
	const Tile *tile = &panel->tiles->tiles[t];
	Lanes *net = lanes_of(panel, panel->coveted, t);
	const Lanes *utility = tile->utility;
	const float *envy_counts = panel->envy_counts[t];

	work_check_interrupts();
	for (int y = 0; y < panel->tiles->scaling->outcomes; y++)
		EACH_LANE (i)
			net[y][i] -= envy_counts[i] * utility[y][i];
	for (int k = 0; k < panel->components - 1; k++)
		panel->slopes[k] += sum_chosen(net, choices_of(panel, t, k), tile->people);
	return lanes_sum(envy_counts);
}

Verdict
panel_judge(Panel *panel, const double *weights, double tolerance)
{
	int count = panel->tiles->count;
	double pairs = 0;
	double envious = 0;

	memset(panel->slopes, 0, panel->components * sizeof(double));
	for (int t = 0; t < count; t++)
		deal_lotteries(panel, t, weights, tolerance);
	for (int t = 0; t < count; t++)
		pairs += meet(panel, t);
	for (int t = 0; t < count; t++)
		envious += add_slopes(panel, t);
	pairs = pairs > 0 ? pairs : 1;

	Verdict verdict = {.rate = envious / pairs};

	for (int k = 0; k < panel->components; k++)
	{
		panel->slopes[k] = (panel->slopes[k] - tolerance * envious) / pairs;
		verdict.loss += weights[k] * panel->losses[k];
		verdict.excess += weights[k] * panel->slopes[k];
	}
	return verdict;
}

double
panel_saving_error(const Panel *panel)
{
	const Tiles *tiles = panel->tiles;
	int constant = *choices_of(panel, 0, panel->components - 1);
	double sum = 0;
	double squares = 0;

	for (int t = 0; t < tiles->count; t++)
	{
		const Lanes *loss = tiles->tiles[t].loss;
		const Lanes *lotteries = lanes_of(panel, panel->lotteries, t);

		for (int i = 0; i < tiles->tiles[t].people; i++)
		{
			double saving = loss[constant][i];

			for (int y = 0; y < tiles->scaling->outcomes; y++)
				saving -= lotteries[y][i] * loss[y][i];
			sum += saving;
			squares += saving * saving;
		}
	}
	return sqrt(fmax(0, squares - sum * sum / tiles->people)) / tiles->people;
}

double
mix_objective(const Mix *mix, const Tiles *tiles, const Goal *goal)
{
	Panel *panel = panel_new(tiles, mix);
	double objective = verdict_objective(panel_judge(panel, mix->weights, goal->tolerance), goal);

	panel_free(panel);
	return objective;
}
