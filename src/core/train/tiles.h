/*
 * People in training's units and in single precision, TILE at a time. Vector code runs across the
 * people of a tile.
 */
#ifndef ENVYFREE_CORE_TRAIN_TILES_H
#define ENVYFREE_CORE_TRAIN_TILES_H

#include "core/base/random.h"
#include "core/train/scaling.h"

#define TILE 64
#define BARRED_SCORE (-1e30f)

/* A number for each person of a tile. */
typedef float Lanes[TILE];

#define LANES_NEW(rows) ((Lanes *) floats_new((size_t) (rows) * TILE))
#define EACH_LANE(i) for (int i = 0; i < TILE; i++)

/* Unlike fmaxf(), this compiles to one vector instruction. */
static inline float
lane_max(float a, float b)
{
	return a > b ? a : b;
}

/* Each person's lowest utility and lowest loss are 0. Past `people`, everything is 0. */
typedef struct Tile
{
	int people;
	Lanes *inputs;
	Lanes *utility;
	Lanes *loss;
	Lanes *bars;       /* BARRED_SCORE or 0, to add to the scores; NULL if nobody is barred */
	float *input_rows; /* [person][width] */

	/* Outcomes, found in double precision: rounding would make ties. The first of a tie counts. */
	int16_t best[TILE];
	int16_t worst[TILE];
	int16_t cheapest[TILE];
	int16_t constant[TILE];
} Tile;

typedef struct Tiles
{
	const Scaling *scaling;
	int count;
	int people;
	float *memory;
	Tile tiles[];
} Tiles;

/* Everyone once, to measure on. Both shuffle, so that one person's rows do not fill a tile. */
extern Tiles *tiles_new(const Scaling *scaling, const People *people);

/* Full tiles, to descend on. Few people are repeated in new orders, so that all of them meet. */
extern Tiles *tiles_new_full(const Scaling *scaling, const People *people, Random *random);

extern void tiles_free(Tiles *tiles);

#endif
