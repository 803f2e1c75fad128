/* The problem of allocating outcomes to known people, without envy and at the least loss. */
#ifndef ENVYFREE_CORE_ASSIGN_ASSIGN_H
#define ENVYFREE_CORE_ASSIGN_ASSIGN_H

#include <stdint.h>

/*
 * An agent stands for all the people with the same utilities and losses. A cohort is a run of
 * agents who must get the same allocation, as those with the same features must from a model.
 */
typedef struct Agent
{
	const double *utility;
	const double *loss;
	int64_t copies;
	int cohort;
} Agent;

typedef struct AssignProblem
{
	Agent *agents;
	int count;
	int cohorts;
	int outcomes;
	double tolerance;
} AssignProblem;

/* Each cohort's total loss for each outcome, less that of its cheapest, scaled into [0, 1]. */
extern double *assign_costs(const AssignProblem *problem);

/*
 * The most envy that a result may leave an agent with this utility_slack() and own utility. Half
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
