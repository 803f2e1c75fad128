#include "core/base/cpu.h"

CpuKernel cpu_kernel = CPU_KERNEL_PORTABLE;

bool
cpu_supports(CpuKernel kernel)
{
#ifdef CPU_HAS_X86_KERNELS
	if (kernel == CPU_KERNEL_AVX2)
		return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
		       __builtin_cpu_supports("bmi2");
	if (kernel == CPU_KERNEL_AVX512)
		return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
		       __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#endif
	return kernel == CPU_KERNEL_AUTO || kernel == CPU_KERNEL_PORTABLE;
}

void
cpu_choose(CpuKernel kernel)
{
	if (kernel == CPU_KERNEL_AUTO)
	{
		kernel = CPU_KERNEL_AVX512;
		while (!cpu_supports(kernel))
			kernel--;
	}
	cpu_kernel = kernel;
}
