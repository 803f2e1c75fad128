/*
 * A person as the pair walk reads them: for each outcome, its utility minus that of their own
 * allocation, and then their envy_slack(). Their envy of a lottery is then one dot product.
 */
#ifndef ENVYFREE_CORE_ENVY_PERSON_H
#define ENVYFREE_CORE_ENVY_PERSON_H

#include <math.h>
#include <stddef.h>

#include "core/envy/envy.h"

/* The pair walk takes people this many at a time, one in each lane of a few vectors. */
#define WALK_BLOCK 32

static inline size_t
person_size(int outcomes)
{
	return (size_t) outcomes + 1;
}

static inline double
person_slack(const double *person, int outcomes)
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

/*
 * Whether their last outcome's utility is so large that its rounding error could exceed their
 * slack. The dense kernel subtracts that utility from the others, so it cannot be used for them.
 */
static inline bool
person_is_lopsided(const double *person, int outcomes)
{
	return 4 * outcomes * DBL_EPSILON * fabs(person[outcomes - 1]) > person_slack(person, outcomes);
}

/* What a person expects of their own allocation. */
typedef struct Expectation
{
	double utility;
	double size; /* the expected absolute utility */
} Expectation;

extern void person_fill(double *person, const double *utility, Expectation own, int outcomes);

/* For a lottery that is rescaled to sum to 1; `total` gets its sum. */
static inline Expectation
lottery_expectation(const double *utility, const double *lottery, int outcomes, double *total)
{
	Expectation expected = {0, 0};
	double sum = 0;

	for (int y = 0; y < outcomes; y++)
	{
		expected.utility += utility[y] * lottery[y];
		expected.size += fabs(utility[y]) * lottery[y];
		sum += lottery[y];
	}
	*total = sum;
	return (Expectation) {expected.utility / sum, expected.size / sum};
}

/* For single outcomes: the envy felt so far towards whoever gets each outcome. */
typedef struct OutcomeEnvy
{
	int64_t *enviers;
	double *sum;
	double *max;
} OutcomeEnvy;

/* `magnitude` is the largest absolute utility. */
extern void outcome_envy_add(const OutcomeEnvy *envy, const double *utility, int outcomes,
                             double own, double magnitude, double tolerance);

#endif
