#include "core/train/quotas.h"

#include "core/base/sort.h"
#include "core/train/matrix.h"
#include "core/train/steps.h"

#define MAX_SWEEPS 40

/* For each person, by how much an outcome's score is above every other. Returns who gets it. */
static int
find_margins(const Tiles *tiles, const Lanes *scores, int outcome, double *margins)
{
	int outcomes = tiles->scaling->outcomes;
	int takers = 0;

	for (int t = 0; t < tiles->count; t++, scores += outcomes)
	{
		Lanes others;

		work_check_interrupts();
		EACH_LANE (i)
			others[i] = BARRED_SCORE;
		for (int y = 0; y < outcomes; y++)
			EACH_LANE (i)
				others[i] = y == outcome ? others[i] : lane_max(others[i], scores[y][i]);
		for (int i = 0; i < tiles->tiles[t].people; i++)
			takers += (*margins++ = (double) scores[outcome][i] - others[i]) > 0;
	}
	return takers;
}

/* What to add to the outcome's scores; 0 if nothing is needed, or would help. */
static float
find_shift(const Tiles *tiles, const Lanes *scores, const ShareBounds *bounds, int outcome,
           double *margins)
{
	int people = tiles->people;
	int takers = find_margins(tiles, scores, outcome, margins);
	int wanted = (int) fmin(fmax(takers, ceil(bounds->least[outcome] * people)),
	                        floor(bounds->most[outcome] * people));

	if (wanted == takers)
		return 0;
	sort_numbers(margins, people);

	double taken = wanted > 0 ? margins[people - wanted] : margins[people - 1] + 1;
	double left = wanted < people ? margins[people - wanted - 1] : margins[0] - 1;
	double far = -BARRED_SCORE / 2;

	/* Those with no choice have margins without end. */
	if (taken < -far || left > far || (taken > far && left < -far))
		return 0;
	return (float) -(taken > far ? left + 1 : left < -far ? taken - 1 : (taken + left) / 2);
}

void
shift_to_shares(float *coefficients, const Tiles *tiles, const ShareBounds *bounds)
{
	const Scaling *scaling = tiles->scaling;
	int outcomes = scaling->outcomes;
	Lanes *scores = LANES_NEW((size_t) tiles->count * outcomes);
	double *margins = WORK_ALLOC(double, tiles->people);
	bool has_moved = true;

	for (int t = 0; t < tiles->count; t++)
		tile_scores(scaling, &tiles->tiles[t], coefficients, outcomes, scores + t * outcomes);
	for (int sweep = 0; sweep < MAX_SWEEPS && has_moved; sweep++)
	{
		has_moved = false;
		for (int y = 0; y < outcomes; y++)
		{
			float shift = find_shift(tiles, scores, bounds, y, margins);

			has_moved |= shift != 0;
			coefficients[y * scaling->width + scaling->features] += shift;
			for (int t = 0; t < tiles->count; t++)
				EACH_LANE (i)
					scores[t * outcomes + y][i] += shift;
		}
	}
	floats_free(*scores);
	work_free(margins);
}
