/* The one walk over every (person, distinct lottery) pair, and what it can record on the way. */
#ifndef ENVYFREE_ENVY_WALK_H
#define ENVYFREE_ENVY_WALK_H

#include "envy/bins.h"
#include "envy/lotteries.h"

/* The kernel's vector lanes are people, and it takes this many at a time. */
#define WALK_BLOCK 32

typedef enum WalkKind
{
	WALK_BY_PERSON,   /* by_person: envies, sum and max */
	WALK_INDIVIDUALS, /* the same and most_envied; by_lottery: enviers */
	WALK_BY_LOTTERY,  /* by_lottery: enviers and sum */
	WALK_EXTREMES,    /* by_person: max and min */
	WALK_HISTOGRAM,   /* cells */
	WALK_LIST         /* list, for one block of people */
} WalkKind;

/* Counts are doubles to share the kernel's registers; they are exact below 2^53. */
typedef struct PersonEnvy
{
	double envies;
	double sum;
	double max;
	union
	{
		double most_envied; /* the first lottery with the max */
		double min;
	};
} PersonEnvy;

/* The envy towards one holder of a lottery. */
typedef struct LotteryEnvy
{
	double enviers;
	double sum;
} LotteryEnvy;

/* The outputs start as zeroes, and are added to. */
typedef struct Walk
{
	WalkKind kind;
	Lotteries lotteries;
	int first_lottery; /* of a slice, for most_envied */
	const double *persons;
	int64_t people;
	double tolerance;
	Bins bins;

	PersonEnvy *by_person;
	LotteryEnvy *by_lottery;
	int64_t *cells; /* a block's unused lanes count in bin 0 */
	double *list;   /* WALK_BLOCK signed envies for each lottery */

	/* For the progress shown: the people before these, and all of them. */
	int64_t people_before;
	int64_t population;
} Walk;

/* Walks, with parallel workers where they pay. */
extern void walk_run(const Walk *walk);

/* Walks in this process. */
extern void walk_serial(const Walk *walk);

/* Runs a WALK_BY_PERSON, for which `walk` needs no outputs, and adds up the people. */
extern void walk_totals(const Walk *walk, EnvyTotals *totals);

/* Views of part of a walk. Counts are cut to what there is. */
extern Walk walk_of_people(const Walk *walk, int64_t first, int64_t count);
extern Walk walk_of_lotteries(const Walk *walk, int first, int count);

extern void walk_show_progress(const Walk *walk, int64_t people_done);

#endif
