/*
 * A source's people, read once and kept for the pair walk. The people can spill to disk: only the
 * distinct lotteries must fit into memory. Past the limits, people without ids are sampled.
 */
#ifndef ENVYFREE_ENVY_POPULATION_H
#define ENVYFREE_ENVY_POPULATION_H

#include "core/envy/totals.h"
#include "envy/sampling.h"
#include "pg/ids.h"
#include "pg/spool.h"
#include "reading/grouping.h"

typedef struct EnvyGroup
{
	int number; /* its place in their order */
	int64 people;
	int64 skipped;
	GroupValues values;
} EnvyGroup;

/* What else is known of a person. Kept only where there are ids or groups. */
typedef struct PersonTag
{
	int32 lottery;
	int32 combination; /* of group values: see Population.group_of */
	double own_utility;
	Datum id; /* a text id follows its tag */
} PersonTag;

typedef struct Population
{
	int64 people;
	int64 skipped;
	int64 barred; /* the people with a chance of an outcome that they may not have */
	int outcomes;
	bool has_lotteries;
	bool could_envy;        /* someone's utilities lie further apart than the tolerance */
	LotteryTable *table;    /* NULL without people, and with `samples` */
	PeopleSamples *samples; /* or NULL */
	SampledPeople sampled;  /* with those: of everyone */
	Ids *ids;
	int group_count;
	EnvyGroup *groups;
	int *group_of; /* for each combination, the number of its group */
	Spool persons;
	Spool tags;
} Population;

extern void population_end(Population *population);

/* Starts a pass over the people and their tags, which come in the same order. */
extern void population_rewind(Population *population);

/* Points a walk, which starts without people, at the next ones; false after the last. */
extern bool population_next_people(Population *population, Walk *walk);

/* The next tag, which lasts until the next call; NULL after the last. */
extern const PersonTag *population_next_tag(Population *population);

/* For one that is not sampled. */
extern EnvyTotals population_totals(Population *population, double tolerance);

/* About how many people do not hold the commonest lottery; 0 only if it found none. */
extern double population_minority(const Population *population);

#endif
