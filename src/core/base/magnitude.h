/* One vector pass that both sizes an array and finds any NaN or infinity in it. */
#ifndef ENVYFREE_CORE_BASE_MAGNITUDE_H
#define ENVYFREE_CORE_BASE_MAGNITUDE_H

/* The largest absolute value. It is finite only if all the values are. */
extern double largest_magnitude(const double *values, int count);

#endif
