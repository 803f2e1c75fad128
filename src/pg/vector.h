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

/* Such an array says no more than a NULL does, so its row is skipped. */
static inline bool
array_is_all_null(const ArrayType *array)
{
	return ARR_HASNULL(array) && ARR_SIZE(array) == (size_t) ARR_DATA_OFFSET(array);
}

/*
 * Reads a one-dimensional array of finite numbers. It gives false for one of nothing but NULLs, and
 * refuses any other with a NULL. `name` is the argument's, for errors.
 */
extern bool vector_read(Vector *vector, Datum array, const char *name);

/* The same for two arrays of one row: false if either is nothing but NULLs. */
extern bool vectors_read(Vector *a, Datum a_array, const char *a_name, Vector *b, Datum b_array,
                         const char *b_name);

/* Here any NULL gives false, and only the length is read. */
extern bool vector_read_nullable(Vector *vector, Datum array, const char *name);

/* Gives NaN for a NULL, and lets NaN pass. If there are NULLs, the values are a new copy. */
extern void vector_read_with_gaps(Vector *vector, Datum array, const char *name);

[[noreturn]] extern void reject_null_element(const char *name);

/* `other` completes the error, as in "earlier rows have" or "utility has". */
extern void vector_check_length(const Vector *vector, const char *name, int expected,
                                const char *other);
extern void vector_check_max_length(const Vector *vector, const char *name, int most);
extern void vector_check_not_negative(const Vector *vector, const char *name);

/* A zeroed float8[] to fill through ARR_DATA_PTR. */
extern ArrayType *vector_new_array(int length);
extern ArrayType *vector_to_array(const double *values, int length);

/* The same with NULL for NaN. */
extern ArrayType *vector_to_array_with_gaps(const double *values, int length);

#endif
