/* Keeps the rows of one person on one side of every split into training and held-out rows. */
#ifndef ENVYFREE_CORE_TRAIN_SPLIT_H
#define ENVYFREE_CORE_TRAIN_SPLIT_H

#include "core/base/people.h"
#include "core/base/random.h"

/*
 * For rows in random order, whose number in `column` says whose they are, with NaN for one of a
 * kind. It puts each person's rows together, and the persons in an order that the seed gives.
 */
extern void group_by_person(People *people, int column, uint64_t seed);

/* The first row from `wanted` on that starts a person; the count if none does. */
extern int person_boundary(const People *people, int column, int wanted);

/* Where in a row its weight and its person are; NO_COLUMN for none. */
#define NO_COLUMN (-1)

typedef struct RowRoles
{
	int weight;
	int person;
} RowRoles;

/* The first row of the person after the first `persons`; the count if there is none. */
extern int skip_persons(const People *people, RowRoles roles, int persons);
extern int count_persons(const People *people, RowRoles roles);

/*
 * A person's weight is the mean of their rows'. This gives one row of each person, kept with a
 * chance in proportion to their weight: independent draws from the weighted population.
 */
extern People independent_rows(const People *people, RowRoles roles, Random *random);

/* As many rows as there were, in their order, repeated or dropped so that each person counts by
 * their weight. */
extern People evenly_weighted_rows(const People *people, RowRoles roles);

#endif
