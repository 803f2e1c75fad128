/*
 * A person is a row of numbers: for each outcome, its utility less that of their own allocation,
 * and then their largest absolute utility. Their envy of a lottery is one dot product.
 */
#ifndef ENVYFREE_ENVY_PERSON_H
#define ENVYFREE_ENVY_PERSON_H

#include <stddef.h>
#include <stdint.h>

#include "stats/intervals.h"

static inline size_t
person_size(int outcomes)
{
	return (size_t) outcomes + 1;
}

static inline double
person_magnitude(const double *person, int outcomes)
{
	return person[outcomes];
}

/* No lottery can take the person's signed envy outside this. */
static inline Range
person_reach(const double *person, int outcomes)
{
	Range reach = {0, 0};

	for (int y = 0; y < outcomes; y++)
	{
		reach.low = person[y] < reach.low ? person[y] : reach.low;
		reach.high = person[y] > reach.high ? person[y] : reach.high;
	}
	return reach;
}

/* `own` is the utility of their allocation. */
extern void person_fill(double *person, const double *utility, double own, double magnitude,
                        int outcomes);

/* The expected utility of a lottery, once it is rescaled to sum to 1; `total` gets its sum. */
static inline double
lottery_utility(const double *utility, const double *lottery, int outcomes, double *total)
{
	double expected = 0;
	double sum = 0;

	for (int y = 0; y < outcomes; y++)
	{
		expected += utility[y] * lottery[y];
		sum += lottery[y];
	}
	*total = sum;
	return expected / sum;
}

/* For single outcomes: the envy felt so far towards whoever gets each outcome. */
typedef struct OutcomeEnvy
{
	int64_t *enviers;
	double *sum;
	double *max;
} OutcomeEnvy;

extern void outcome_envy_add(const OutcomeEnvy *envy, const double *utility, int outcomes,
                             double own, double threshold);

#endif
