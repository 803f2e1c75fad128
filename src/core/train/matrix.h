/* Single-precision matrices, and the one product that training spends its time in. */
#ifndef ENVYFREE_CORE_TRAIN_MATRIX_H
#define ENVYFREE_CORE_TRAIN_MATRIX_H

#include <stddef.h>

/* Rows of the right factor and of the result are a multiple of this long: one cache line. */
#define MATRIX_ALIGN 16

/* Zeroed, and aligned to a cache line. */
extern float *floats_new(size_t count);
extern void floats_free(float *floats);

/* result[rows][columns] = left[rows][depth] * right[depth][columns] */
typedef struct Product
{
	float *result;
	const float *left;
	const float *right;
	int rows;
	int depth;
	int columns;
	/* Steps through `left`, which may thus be transposed. */
	int row_step;
	int depth_step;
	bool add; /* to what `result` holds */
} Product;

extern void matrix_multiply(const Product *product);

#endif
