#include "core/assign/assign.h"

#include <float.h>
#include <math.h>

#include "core/base/magnitude.h"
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
		magnitude = fmax(magnitude, largest_magnitude(problem->agents[i].loss, outcomes));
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
