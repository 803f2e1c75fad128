#ifndef ENVYFREE_BASE_MAGNITUDE_H
#define ENVYFREE_BASE_MAGNITUDE_H

/* The largest absolute value. It is finite only if all the values are. */
extern double largest_magnitude(const double *values, int count);

#endif
