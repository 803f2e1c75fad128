/* Solves an allocation's linear program, and tells the user if that did not go cleanly. */
#ifndef ENVYFREE_ASSIGN_SOLVE_H
#define ENVYFREE_ASSIGN_SOLVE_H

#include "core/assign/assign.h"

/* A lottery for each cohort. */
extern double *solve_lotteries(const AssignProblem *problem);

#endif
