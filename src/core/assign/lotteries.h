/*
 * The cheapest envy-free lotteries, by a linear program. With x[c] the lottery of cohort c:
 *
 *     minimise    the sum over cohorts of cost[c] . x[c]
 *     subject to  u[a] . x[c] - u[a] . x[cohort of a] <= tolerance,  for each agent a and cohort c
 *
 * Few of those constraints bind. So the program starts with none, and adds rows as they are
 * violated and drops them when they have been slack for a while.
 */
#ifndef ENVYFREE_CORE_ASSIGN_LOTTERIES_H
#define ENVYFREE_CORE_ASSIGN_LOTTERIES_H

#include "core/assign/assign.h"

/*
 * A lottery for each cohort, or NULL if the solver fails. `repair_cost` gets NaN if they are
 * optimal, and otherwise the most by which their mean loss exceeds the optimum.
 */
extern double *assign_lotteries(const AssignProblem *problem, double *repair_cost);

#endif
