/*
 * Removes the traces of envy that the linear program's tolerances let through.
 *
 * The cohorts' lotteries become a menu. Each cohort takes the cheapest lottery on it that leaves
 * none of its agents envious of any other. If a cohort finds none, the lottery in the way is
 * withdrawn and everyone chooses again. That must end, because with one lottery nobody envies.
 */
#ifndef ENVYFREE_CORE_ASSIGN_REPAIR_H
#define ENVYFREE_CORE_ASSIGN_REPAIR_H

#include "core/assign/assign.h"

/* Changes the lotteries in place, and returns by how much that raised the mean loss. */
extern double assign_repair(const AssignProblem *problem, double *lotteries);

#endif
