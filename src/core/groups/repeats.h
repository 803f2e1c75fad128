/*
 * How much a rate's rows are worth when people have several.
 *
 * With a[i] person i's weight in the numerator and b[i] in the denominator, the rate p has the
 * variance sum((a[i] - p b[i])^2) / sum(b[i])^2. Both are sums of confusion cells, so the products
 * of each person's cells are enough for every metric.
 */
#ifndef ENVYFREE_CORE_GROUPS_REPEATS_H
#define ENVYFREE_CORE_GROUPS_REPEATS_H

#include <stdint.h>

#include "core/groups/rates.h"

/* Of one group and class. Start from {}. */
typedef struct Repeats
{
	int64_t people;
	int64_t person;              /* the latest */
	double own[CONFUSION_CELLS]; /* that person's shares of the group's weight, so far */
	double sums[CONFUSION_CELLS];
	double products[CONFUSION_CELLS][CONFUSION_CELLS];
} Repeats;

/* One person's calls must come together. `share` is of the group's weight. */
extern void repeats_add(Repeats *repeats, int64_t person, ConfusionCell cell, double share);

/* Call it after the last repeats_add(), and before the functions below. */
extern void repeats_finish(Repeats *repeats);

/* The effective number of people in some cells, given as bits. */
extern double repeats_people(const Repeats *repeats, int cells);

/* The same rate, with no more trials than its people are worth. */
extern Rate repeats_discount(const Repeats *repeats, Metric metric, Rate rate);

#endif
