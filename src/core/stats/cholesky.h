/* Solves symmetric, positive definite systems, as least squares gives them. */
#ifndef ENVYFREE_CORE_STATS_CHOLESKY_H
#define ENVYFREE_CORE_STATS_CHOLESKY_H

/*
 * Turns the lower triangle of a matrix A into L, with A = L L'. It drops a column if the earlier
 * ones leave at most the share `tolerance` of it unexplained, and then returns false.
 */
extern bool cholesky_factor(double *matrix, int size, double tolerance);

/* For a dropped column: the v with A v = 0 that is 1 there. False for any other column. */
extern bool cholesky_null_vector(const double *factor, int size, int column, double *vector);

/* Replaces b by the x with A x = b that is 0 in the dropped columns. */
extern void cholesky_solve(const double *factor, int size, double *vector);

#endif
