/* Solves symmetric, positive definite systems, as least squares gives them. */
#ifndef ENVYFREE_CORE_STATS_CHOLESKY_H
#define ENVYFREE_CORE_STATS_CHOLESKY_H

#include <stdbool.h>

/* Turns the lower triangle of a matrix A into L, with A = L L'. False if there is none. */
extern bool cholesky_factor(double *matrix, int size);

/* Replaces b by the x with A x = b. */
extern void cholesky_solve(const double *factor, int size, double *vector);

#endif
