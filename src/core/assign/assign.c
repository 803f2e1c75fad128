#include "core/assign/assign.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"
#include "core/envy/envy.h"

double *
assign_costs(const AssignProblem *problem)
{
	int outcomes = problem->outcomes;
	double *costs = work_alloc(problem->cohorts, outcomes * sizeof(double));
	double magnitude = DBL_MIN;
	double highest = DBL_MIN;

	for (int i = 0; i < problem->count; i++)
		for (int k = 0; k < outcomes; k++)
			if (!isinf(problem->agents[i].loss[k]))
				magnitude = fmax(magnitude, fabs(problem->agents[i].loss[k]));
	for (int i = 0; i < problem->count; i++)
	{
		const Agent *agent = &problem->agents[i];

		/* Scaled first, so that the sums cannot overflow. */
		for (int k = 0; k < outcomes; k++)
			costs[(size_t) agent->cohort * outcomes + k] +=
			    agent->loss[k] / magnitude * (double) agent->copies;
	}
	for (int cohort = 0; cohort < problem->cohorts; cohort++)
	{
		double *cost = costs + (size_t) cohort * outcomes;
		double cheapest = cost[0];

		for (int k = 1; k < outcomes; k++)
			cheapest = fmin(cheapest, cost[k]);
		for (int k = 0; k < outcomes; k++)
			if (!isinf(cost[k]))
				highest = fmax(highest, cost[k] -= cheapest);
	}
	for (size_t i = 0; i < (size_t) problem->cohorts * outcomes; i++)
		costs[i] /= highest;
	return costs;
}

double
assign_envy_limit(const AssignProblem *problem, double slack, double own)
{
	return problem->tolerance + (slack + envy_rounding(fabs(own), problem->outcomes)) / 2;
}

double
expected_loss(const Agent *agent, const double *lottery, int outcomes)
{
	double sum = 0;

	for (int k = 0; k < outcomes; k++)
		sum += lottery[k] > 0 ? agent->loss[k] * lottery[k] : 0;
	return sum;
}

double
assign_people(const AssignProblem *problem)
{
	double people = 0;

	for (int i = 0; i < problem->count; i++)
		people += (double) problem->agents[i].copies;
	return people;
}

void
assign_shares(const AssignProblem *problem, const double *lotteries, double *shares)
{
	double people = assign_people(problem);

	for (int k = 0; k < problem->outcomes; k++)
	{
		shares[k] = 0;
		for (const Agent *agent = problem->agents; agent < problem->agents + problem->count;
		     agent++)
			shares[k] += (double) agent->copies / people *
			             lotteries[(size_t) agent->cohort * problem->outcomes + k];
	}
}
