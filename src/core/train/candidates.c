#include "core/train/candidates.h"

#include <math.h>

#include "core/train/matrix.h"
#include "core/train/regression.h"
#include "core/train/steps.h"

#define MAX_MENU 12
#define MAX_MENU_TILES 64

/* The range of a typical person's scores, as a trained classifier has it. */
#define SHARPNESS 20
#define OFF_MENU (-2 * SHARPNESS)

/* The weight of loss against that of utility, of 1 together. The least only breaks ties. */
static const double whole_menu_tilts[] = {1, 0.75, 0.5, 0.25, 0.1, 0.002};
static const double short_menu_tilts[] = {0.15, 0.002};

#define COUNT_OF(array) ((int) (sizeof(array) / sizeof((array)[0])))

static void
add_rule(Mix *rules, const Scaling *scaling, const Regression *regression, const bool *menu,
         double tilt)
{
	float *rule = mix_classifier(rules, rules->count++);
	const float *utility = regression->coefficients;
	const float *loss = utility + rules->size;
	double liked = SHARPNESS * (1 - tilt) / fmax(scaling->utility.typical, 1e-6);
	double cheap = SHARPNESS * tilt / fmax(scaling->loss.typical, 1e-6);

	work_check_interrupts();
	for (int f = 0; f < scaling->inputs; f++)
	{
		double sum = 0;
		int listed = 0;

		for (int y = 0, at = f; y < scaling->outcomes; y++, at += scaling->width)
		{
			rule[at] = (float) (liked * utility[at] - cheap * loss[at]);
			sum += !menu || menu[y] ? rule[at] : 0;
			listed += !menu || menu[y];
		}
		/* Scores on the menu are centred, so that the highest is above all the others. */
		for (int y = 0, at = f; y < scaling->outcomes; y++, at += scaling->width)
			rule[at] = (float) (!menu || menu[y]         ? rule[at] - sum / listed
			                    : f == scaling->features ? OFF_MENU + scaling->ranks[y]
			                                             : 0);
	}
}

/* Each person's favourite on the menu so far. */
typedef struct Favourites
{
	Lanes utility;
	Lanes loss;
} Favourites;

static int
cheapest_addition(const Tiles *tiles, int count, const Lanes *predicted,
                  const Favourites *favourites, const bool *menu)
{
	int outcomes = tiles->scaling->outcomes;
	double changes[MAX_OUTCOMES] = {};

	for (int t = 0; t < count; t++, predicted += outcomes)
		for (int y = 0; y < outcomes; y++)
		{
			const float *loss = tiles->tiles[t].loss[y];
			Lanes change;

			work_check_interrupts();
			EACH_LANE (i)
				change[i] = predicted[y][i] > favourites[t].utility[i]
				                ? loss[i] - favourites[t].loss[i]
				                : 0;
			changes[y] += menu[y] ? INFINITY : lanes_sum(change);
		}
	return lowest_position(changes, outcomes);
}

static void
add_menus(Mix *rules, const Tiles *tiles, const Regression *regression)
{
	const Scaling *scaling = tiles->scaling;
	int outcomes = scaling->outcomes;
	int count = tiles->count < MAX_MENU_TILES ? tiles->count : MAX_MENU_TILES;
	Lanes *predicted = LANES_NEW((size_t) count * outcomes);
	Favourites *favourites = WORK_ALLOC(Favourites, count);
	bool menu[MAX_OUTCOMES] = {};

	for (int t = 0; t < count; t++)
	{
		tile_scores(scaling, &tiles->tiles[t], regression->coefficients, outcomes,
		            predicted + t * outcomes);
		EACH_LANE (i)
		{
			favourites[t].utility[i] = BARRED_SCORE / 2;
			favourites[t].loss[i] = tiles->tiles[t].loss[tiles->tiles[t].constant[i]][i];
		}
	}
	for (int size = 1; size < outcomes && size <= MAX_MENU; size++)
	{
		int added = cheapest_addition(tiles, count, predicted, favourites, menu);

		menu[added] = true;
		for (int t = 0; t < count; t++)
			EACH_LANE (i)
				if (predicted[t * outcomes + added][i] > favourites[t].utility[i])
				{
					favourites[t].utility[i] = predicted[t * outcomes + added][i];
					favourites[t].loss[i] = tiles->tiles[t].loss[added][i];
				}
		for (int i = 0; i < COUNT_OF(short_menu_tilts) && size > 1; i++)
			add_rule(rules, scaling, regression, menu, short_menu_tilts[i]);
	}
	floats_free(*predicted);
	work_free(favourites);
}

Mix *
simple_rules(const People *people, const Tiles *scored)
{
	const Scaling *scaling = scored->scaling;
	Regression regression = regression_fit(scaling, people);

	if (!regression.coefficients)
		return mix_new(scaling, 0);

	Mix *rules =
	    mix_new(scaling, COUNT_OF(whole_menu_tilts) + MAX_MENU * COUNT_OF(short_menu_tilts));

	rules->count = 0;
	for (int i = 0; i < COUNT_OF(whole_menu_tilts); i++)
		add_rule(rules, scaling, &regression, NULL, whole_menu_tilts[i]);
	add_menus(rules, scored, &regression);
	for (int k = 0; k <= rules->count; k++)
		rules->weights[k] = k < rules->count ? 1.0 / rules->count : 0;
	regression_free(&regression);
	return rules;
}

Mix *
all_constants(const Scaling *scaling)
{
	Mix *constants = mix_new(scaling, scaling->outcomes);

	for (int k = 0; k < scaling->outcomes; k++)
		for (int y = 0; y < scaling->outcomes; y++)
			mix_classifier(constants, k)[y * scaling->width + scaling->features] =
			    (float) (y == k ? 2 : scaling->ranks[y]);
	return constants;
}
