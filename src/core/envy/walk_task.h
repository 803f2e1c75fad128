/* What one pair walk reads and writes: its people, its lotteries, and the sums that it fills. */
#ifndef ENVYFREE_CORE_ENVY_WALK_TASK_H
#define ENVYFREE_CORE_ENVY_WALK_TASK_H

#include "core/envy/bins.h"
#include "core/envy/lotteries.h"

/* Each kind fills the outputs that are named beside it. */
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

#endif
