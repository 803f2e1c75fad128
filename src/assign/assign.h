/* The cheapest envy-free allocation of a sample. */
#ifndef ENVYFREE_ASSIGN_ASSIGN_H
#define ENVYFREE_ASSIGN_ASSIGN_H

#include <stdint.h>

/*
 * Equal people are one claimant. Claimants that must get the same allocation share a seat, and
 * follow each other.
 */
typedef struct Claimant
{
	const double *utility;
	const double *loss;
	int64_t copies;
	int seat;
} Claimant;

typedef struct AssignProblem
{
	Claimant *claimants;
	int count;
	int seats;
	int outcomes;
	double tolerance;
} AssignProblem;

/* Each returns a lottery for each seat. The second needs claimant i to sit alone on seat i. */
extern double *assign_lotteries(const AssignProblem *problem);
extern double *assign_outcomes(const AssignProblem *problem);

/* Removes traces of envy from lotteries that are optimal but for those. A NOTICE gives the cost. */
extern void assign_repair(const AssignProblem *problem, double *lotteries);

/* Each seat's total loss for each outcome, less that of its cheapest, scaled into [0, 1]. */
extern double *assign_costs(const AssignProblem *problem);

/*
 * The most envy that a result may leave a claimant with this utility_slack() and own utility. Half
 * of the audit's slack is left for its rounding.
 */
extern double assign_envy_limit(const AssignProblem *problem, double slack, double own);

/* A lottery's expected utility or loss. */
static inline double
expected_value(const double *values, const double *lottery, int outcomes)
{
	double sum = 0;

	for (int k = 0; k < outcomes; k++)
		sum += values[k] * lottery[k];
	return sum;
}

#endif
