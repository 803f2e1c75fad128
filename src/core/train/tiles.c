#include "core/train/tiles.h"

#include <math.h>
#include <string.h>

#include "core/train/matrix.h"

/*
 * A small sample is repeated until it fills this many tiles or this much memory, whichever is
 * first.
 */
#define REPEATED_TILES 64
#define REPEATED_FLOATS 250000

/* So that no descent is drawn towards an outcome that it cannot pick. */
#define BARRED_LOSS 1e4f

static size_t
tile_floats(const Scaling *scaling)
{
	return (size_t) TILE *
	       (scaling->inputs + (2 + scaling->has_bars) * scaling->outcomes + scaling->width);
}

static Tiles *
empty_tiles(const Scaling *scaling, int count)
{
	Tiles *tiles = work_alloc(1, sizeof(Tiles) + count * sizeof(Tile));

	tiles->scaling = scaling;
	tiles->count = count;
	tiles->memory = floats_new(count * tile_floats(scaling));
	for (int t = 0; t < count; t++)
	{
		Tile *tile = &tiles->tiles[t];

		tile->inputs = (Lanes *) (tiles->memory + t * tile_floats(scaling));
		tile->utility = tile->inputs + scaling->inputs;
		tile->loss = tile->utility + scaling->outcomes;
		tile->bars = scaling->has_bars ? tile->loss + scaling->outcomes : NULL;
		tile->input_rows = (float *) (tile->loss + (1 + scaling->has_bars) * scaling->outcomes);
	}
	return tiles;
}

/* Numbers that would turn subnormal in products, which processors are slow at, become 0. */
static float
to_single(double value)
{
	return fabs(value) < 1e-12 ? 0 : (float) value;
}

/* Returns the position of the lowest. */
static int
fill_above_lowest(Lanes *lanes, int lane, const ValueSpan *span, const double *values, int outcomes)
{
	int lowest = lowest_position(values, outcomes);

	for (int y = 0; y < outcomes; y++)
	{
		double above = span_share(span, values[y], values[lowest]);

		lanes[y][lane] =
		    isnan(above) ? BARRED_LOSS : to_single(above < MAX_SPANS ? above : MAX_SPANS);
	}
	return lowest;
}

static void
add_person(Tiles *tiles, const People *people, int person)
{
	const Scaling *scaling = tiles->scaling;
	Tile *tile = &tiles->tiles[tiles->people++ / TILE];
	const double *utility = person_utility(people, person);
	int lane = tile->people++;
	float *inputs = tile->input_rows + (size_t) lane * scaling->width;

	work_check_interrupts();
	for (int f = 0; f < scaling->features; f++)
		tile->inputs[f][lane] = inputs[f] =
		    to_single(scaling_input(scaling, people->rows[person], f));
	tile->inputs[scaling->features][lane] = inputs[scaling->features] = 1;
	for (int y = 1; y < scaling->outcomes; y++)
		tile->best[lane] = utility[y] > utility[tile->best[lane]] ? y : tile->best[lane];
	tile->worst[lane] =
	    fill_above_lowest(tile->utility, lane, &scaling->utility, utility, scaling->outcomes);
	tile->cheapest[lane] = fill_above_lowest(tile->loss, lane, &scaling->loss,
	                                         person_loss(people, person), scaling->outcomes);
	tile->constant[lane] = constant_outcome(scaling, person_loss(people, person));
	for (int y = 0; tile->bars && y < scaling->outcomes; y++)
		tile->bars[y][lane] = isnan(person_loss(people, person)[y]) ? BARRED_SCORE : 0;
}

static Tiles *
fill_tiles(Tiles *tiles, const People *people, int count, Random *random)
{
	People order = *people;

	order.rows = WORK_ALLOC(const double *, people->count);
	memcpy(order.rows, people->rows, people->count * sizeof(*order.rows));
	for (int i = 0; i < count; i++)
	{
		if (i % order.count == 0)
			random_shuffle(random, order.rows, order.count);
		add_person(tiles, &order, i % order.count);
	}
	work_free(order.rows);
	return tiles;
}

Tiles *
tiles_new(const Scaling *scaling, const People *people)
{
	return fill_tiles(empty_tiles(scaling, (people->count + TILE - 1) / TILE), people,
	                  people->count, &(Random){});
}

Tiles *
tiles_new_full(const Scaling *scaling, const People *people, Random *random)
{
	double repeated =
	    fmin(fmin(REPEATED_TILES, people->count), REPEATED_FLOATS / (double) tile_floats(scaling));
	Tiles *tiles = empty_tiles(scaling, (int) ceil(fmax(repeated, (double) people->count / TILE)));

	return fill_tiles(tiles, people, tiles->count * TILE, random);
}

void
tiles_free(Tiles *tiles)
{
	floats_free(tiles->memory);
	work_free(tiles);
}
