#include "assign/assign.h"

#include <float.h>
#include <math.h>

#include "base/magnitude.h"
#include "base/work.h"
#include "envy/envy.h"

double *
assign_costs(const AssignProblem *problem)
{
	int outcomes = problem->outcomes;
	double *costs = work_alloc(problem->seats, outcomes * sizeof(double));
	double magnitude = DBL_MIN;
	double highest = DBL_MIN;

	for (int i = 0; i < problem->count; i++)
		magnitude = fmax(magnitude, largest_magnitude(problem->claimants[i].loss, outcomes));
	for (int i = 0; i < problem->count; i++)
	{
		const Claimant *claimant = &problem->claimants[i];

		/* Scaled first, so that the sums cannot overflow. */
		for (int k = 0; k < outcomes; k++)
			costs[(size_t) claimant->seat * outcomes + k] +=
			    claimant->loss[k] / magnitude * (double) claimant->copies;
	}
	for (int seat = 0; seat < problem->seats; seat++)
	{
		double *cost = costs + (size_t) seat * outcomes;
		double cheapest = cost[0];

		for (int k = 1; k < outcomes; k++)
			cheapest = fmin(cheapest, cost[k]);
		for (int k = 0; k < outcomes; k++)
			highest = fmax(highest, cost[k] -= cheapest);
	}
	for (size_t i = 0; i < (size_t) problem->seats * outcomes; i++)
		costs[i] /= highest;
	return costs;
}

double
assign_envy_limit(const AssignProblem *problem, double slack, double own)
{
	return problem->tolerance + (slack + envy_rounding(fabs(own), problem->outcomes)) / 2;
}
