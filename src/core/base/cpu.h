/* Vector code is compiled once for each instruction set from one source, and chosen at run time. */
#ifndef ENVYFREE_CORE_BASE_CPU_H
#define ENVYFREE_CORE_BASE_CPU_H

typedef enum CpuKernel
{
	CPU_KERNEL_AUTO,
	CPU_KERNEL_PORTABLE,
	CPU_KERNEL_AVX2,
	CPU_KERNEL_AVX512
} CpuKernel;

extern bool cpu_supports(CpuKernel kernel);
extern void cpu_choose(CpuKernel kernel);

/* The kernel in use, never CPU_KERNEL_AUTO. */
extern CpuKernel cpu_kernel;

#define CPU_INLINE static inline __attribute__((always_inline))

#if defined(__x86_64__) && !defined(ENVYFREE_PORTABLE)
#define CPU_HAS_X86_KERNELS
#define CPU_TARGET_AVX2 __attribute__((target("avx2,fma,popcnt,bmi,bmi2")))
#define CPU_TARGET_AVX512                                                                          \
	__attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,popcnt,bmi,bmi2")))

/* Picks among name_avx512, name_avx2 and name_portable. */
#define CPU_PICK(name)                                                                             \
	(cpu_kernel == CPU_KERNEL_AVX512 ? name##_avx512                                               \
	 : cpu_kernel == CPU_KERNEL_AVX2 ? name##_avx2                                                 \
	                                 : name##_portable)

#define CPU_VARIANT(target, variant, body, parameters, arguments)                                  \
	target static void variant parameters                                                          \
	{                                                                                              \
		body arguments;                                                                            \
	}

/* Defines `void name parameters`, which runs the CPU_INLINE function name_body on the kernel. */
#define CPU_DISPATCH(name, parameters, arguments)                                                  \
	CPU_VARIANT(CPU_TARGET_AVX512, name##_avx512, name##_body, parameters, arguments)              \
	CPU_VARIANT(CPU_TARGET_AVX2, name##_avx2, name##_body, parameters, arguments)                  \
	CPU_VARIANT(, name##_portable, name##_body, parameters, arguments)                             \
	void name parameters                                                                           \
	{                                                                                              \
		CPU_PICK(name) arguments;                                                                  \
	}
#else
#define CPU_PICK(name) name##_portable
#define CPU_DISPATCH(name, parameters, arguments)                                                  \
	void name parameters                                                                           \
	{                                                                                              \
		name##_body arguments;                                                                     \
	}
#endif

#endif
