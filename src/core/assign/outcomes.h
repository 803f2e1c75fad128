/*
 * The cheapest envy-free allocation of single outcomes, by branch and bound on the menu: the set
 * of outcomes that anyone gets. Given a menu, each agent's best outcome is the cheapest that leaves
 * them no envy of any on it. So the search branches on outcomes, not on agents, and a node's bound
 * needs no linear program.
 */
#ifndef ENVYFREE_CORE_ASSIGN_OUTCOMES_H
#define ENVYFREE_CORE_ASSIGN_OUTCOMES_H

#include "core/assign/assign.h"

/* A lottery with one certain outcome for each agent. Agent i must be alone in cohort i. */
extern double *assign_outcomes(const AssignProblem *problem);

#endif
