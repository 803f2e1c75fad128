#include "core/train/matrix.h"

#include <assert.h>
#include <stdint.h>

#include "core/base/cpu.h"
#include "core/base/work.h"

#define LINE_BYTES (MATRIX_ALIGN * sizeof(float))
#define MAX_HEIGHT 8
#define MAX_VECTORS 4
#define ROWS_BETWEEN_CHECKS 256

#define FOR_EACH_SUM(statement)                                                                    \
	_Pragma("GCC unroll 8") for (int r = 0; r < height; r++)                                       \
	    _Pragma("GCC unroll 4") for (int v = 0; v < vectors; v++) statement

/* SUMS is how many vector registers a block may fill. */
#define NAME(name) name##_portable
#define TARGET
#define LANES 4
#define SUMS 8
#include "core/train/matrix_template.h"

#ifdef CPU_HAS_X86_KERNELS
#define NAME(name) name##_avx2
#define TARGET CPU_TARGET_AVX2
#define LANES 8
#define SUMS 8
#include "core/train/matrix_template.h"

#define NAME(name) name##_avx512
#define TARGET CPU_TARGET_AVX512
#define LANES 16
#define SUMS 16
#include "core/train/matrix_template.h"
#endif

void
matrix_multiply(const Product *product)
{
	assert(product->columns % MATRIX_ALIGN == 0);
	assert((uintptr_t) product->right % LINE_BYTES == 0 &&
	       (uintptr_t) product->result % LINE_BYTES == 0);
	CPU_PICK(multiply)(*product);
}

/* The byte before the floats says how far back the allocation starts. */
float *
floats_new(size_t count)
{
	unsigned char *start = work_alloc(count + MATRIX_ALIGN, sizeof(float));
	size_t skipped = LINE_BYTES - (uintptr_t) start % LINE_BYTES;

	start[skipped - 1] = skipped;
	return (float *) (start + skipped);
}

void
floats_free(float *floats)
{
	unsigned char *aligned = (unsigned char *) floats;

	work_free(aligned - aligned[-1]);
}
