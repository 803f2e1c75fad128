/* The problem of allocating outcomes to known people, without envy and at the least loss. */
#ifndef ENVYFREE_CORE_ASSIGN_ASSIGN_H
#define ENVYFREE_CORE_ASSIGN_ASSIGN_H

#include <stdint.h>

#include "core/base/shares.h"

/*
 * An agent stands for all the people with the same utilities and losses. A cohort is a run of
 * agents who must get the same allocation, as those with the same features must from a model.
 */
typedef struct Agent
{
	const double *utility;
	const double *loss; /* infinite for a barred outcome */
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
	const ShareBounds *shares; /* or NULL */
} AssignProblem;

/* Each cohort's total loss for each outcome, less that of its cheapest, scaled into [0, 1]. A
 * barred one is infinite. */
extern double *assign_costs(const AssignProblem *problem);

/*
 * The most envy that a result may leave an agent with this utility_slack() and own utility. Half
 * of the audit's slack is left for its rounding.
 */
extern double assign_envy_limit(const AssignProblem *problem, double slack, double own);

/* Of a lottery that gives no barred outcome. */
extern double expected_loss(const Agent *agent, const double *lottery, int outcomes);

/* Each outcome's share of the people. */
extern void assign_shares(const AssignProblem *problem, const double *lotteries, double *shares);
extern double assign_people(const AssignProblem *problem);

/* A lottery's expected utility. */
static inline double
expected_value(const double *values, const double *lottery, int outcomes)
{
	double sum = 0;

	for (int k = 0; k < outcomes; k++)
		sum += values[k] * lottery[k];
	return sum;
}

#endif
