/* Keeps the rows of one person on one side of every split into training and held-out rows. */
#ifndef ENVYFREE_CORE_TRAIN_SPLIT_H
#define ENVYFREE_CORE_TRAIN_SPLIT_H

#include "core/train/people.h"

/*
 * For rows in random order, whose number in `column` says whose they are, with NaN for one of a
 * kind. It puts each person's rows together, and the persons in an order that the seed gives.
 */
extern void group_by_person(People *people, int column, uint64_t seed);

/* The first row from `wanted` on that starts a person; the count if none does. */
extern int person_boundary(const People *people, int column, int wanted);

#endif
