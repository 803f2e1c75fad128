/*
 * The pair kernel for each instruction set. ABOVE_SELECT(a, b, x, y) is x in the lanes where
 * a > b, and y elsewhere. VECTORS is as many as the registers can hold beside a tile.
 */
#include "core/envy/kernel.h"

#include <string.h>

#include "core/base/cpu.h"

typedef int64_t Mask __attribute__((vector_size(16)));

#define NAME(name) name##_portable
#define TARGET
#define LANES 2
#define VECTORS 2
#define ABOVE_SELECT(a, b, x, y)                                                                   \
	((Vec) (((Mask) (x) & (Mask) ((a) > (b))) | ((Mask) (y) & ~(Mask) ((a) > (b)))))
#define MAX(a, b) ABOVE_SELECT(a, b, a, b)
#define MIN(a, b) ABOVE_SELECT(b, a, a, b)
#define SUM(a) ((a)[0] + (a)[1])
#define COUNT_ABOVE(a, b) (((a)[0] > (b)[0]) + ((a)[1] > (b)[1]))
#include "core/envy/kernel_template.h"

#ifdef CPU_HAS_X86_KERNELS
#include <immintrin.h>

#define NAME(name) name##_avx2
#define TARGET CPU_TARGET_AVX2
#define LANES 4
#define VECTORS 2
#define ABOVE_SELECT(a, b, x, y) _mm256_blendv_pd(y, x, _mm256_cmp_pd(a, b, _CMP_GT_OQ))
#define MAX _mm256_max_pd
#define MIN _mm256_min_pd
#define SUM(a) (((a)[0] + (a)[2]) + ((a)[1] + (a)[3]))
#define COUNT_ABOVE(a, b) __builtin_popcount(_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_GT_OQ)))
#include "core/envy/kernel_template.h"

#define NAME(name) name##_avx512
#define TARGET CPU_TARGET_AVX512
#define LANES 8
#define VECTORS 4
#define ABOVE_SELECT(a, b, x, y) _mm512_mask_mov_pd(y, _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), x)
#define MAX _mm512_max_pd
#define MIN _mm512_min_pd
#define SUM _mm512_reduce_add_pd
#define COUNT_ABOVE(a, b) __builtin_popcount(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ))
#include "core/envy/kernel_template.h"
#endif

void
kernel_run(Block *block, const Walk *walk)
{
	CPU_PICK(kernel)(block, walk);
}
