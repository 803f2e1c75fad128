/* float8[] values as checked vectors. */
#ifndef ENVYFREE_PG_VECTOR_H
#define ENVYFREE_PG_VECTOR_H

#include "utils/array.h"

/* Do not copy one: `values` may point into it. */
typedef struct Vector
{
	const double *values;
	int length;
	double magnitude; /* the largest absolute value */
	/* An array with a short header is unaligned in its row; a copy here saves an allocation. */
	double unpacked[16];
} Vector;

/* Reads a one-dimensional array of finite numbers. `name` is the argument's, for errors. */
extern void vector_read(Vector *vector, Datum array, const char *name);

/* The same, but an array that holds a NULL gives false, and only its length. */
extern bool vector_read_nullable(Vector *vector, Datum array, const char *name);

/* `other` completes the error, as in "earlier rows have" or "utility has". */
extern void vector_check_length(const Vector *vector, const char *name, int expected,
                                const char *other);
extern void vector_check_max_length(const Vector *vector, const char *name, int most);
extern void vector_check_not_negative(const Vector *vector, const char *name);

/* A zeroed float8[] to fill through ARR_DATA_PTR. */
extern ArrayType *vector_new_array(int length);
extern ArrayType *vector_to_array(const double *values, int length);

#endif
