#include "postgres.h"

#include <float.h>
#include <limits.h>
#include <math.h>

#include "miscadmin.h"
#include "utils/guc.h"

#include "core/base/cpu.h"
#include "pg/settings.h"

#define MEGABYTE (1024.0 * 1024.0)

double max_comparisons = 1e11;
double max_pairs = 1e7;
int max_assign_people = 1000;
int max_combinations = 10000;

static int max_memory_kb = 1024 * 1024;
static int kernel = CPU_KERNEL_AUTO;

static const struct config_enum_entry kernels[] = {{"auto", CPU_KERNEL_AUTO, false},
                                                   {"portable", CPU_KERNEL_PORTABLE, false},
                                                   {"avx2", CPU_KERNEL_AVX2, false},
                                                   {"avx512", CPU_KERNEL_AVX512, false},
                                                   {NULL, 0, false}};

static bool
check_kernel(int *value, void **extra, GucSource source)
{
	if (cpu_supports(*value))
		return true;
	GUC_check_errdetail("This processor or this build does not have that instruction set.");
	return false;
}

static void
assign_kernel(int value, void *extra)
{
	cpu_choose(value);
}

void
settings_define(void)
{
	DefineCustomRealVariable(
	    "envyfree.max_comparisons", "Most people times distinct lotteries in an envy audit.", NULL,
	    &max_comparisons, max_comparisons, 0, DBL_MAX, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomRealVariable("envyfree.max_pairs", "Most rows that envy_pairs returns.", NULL,
	                         &max_pairs, max_pairs, 0, DBL_MAX, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("envyfree.max_memory", "Most memory for one audit or fit.", NULL,
	                        &max_memory_kb, max_memory_kb, 1024, MAX_KILOBYTES, PGC_USERSET,
	                        GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
	    "envyfree.max_assign_people", "Most distinct people in an exact allocation.", NULL,
	    &max_assign_people, max_assign_people, 1, INT_MAX, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
	    "envyfree.max_combinations", "Most combinations of sensitive values in an audit.", NULL,
	    &max_combinations, max_combinations, 1, INT_MAX, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable("envyfree.kernel", "Instruction set of the vector code.", NULL,
	                         &kernel, kernel, kernels, PGC_USERSET, 0, check_kernel, assign_kernel,
	                         NULL);
	MarkGUCPrefixReserved("envyfree");
}

double
max_memory_bytes(void)
{
	return max_memory_kb * 1024.0;
}

void
reject_memory(double bytes, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
	        errmsg("this needs at least %.0f MB of memory, but envyfree.max_memory is %.0f MB",
	               ceil(bytes / MEGABYTE), max_memory_bytes() / MEGABYTE),
	        detail ? errdetail_internal("%s", detail) : 0,
	        errhint("Raise envyfree.max_memory, or use fewer rows, groups or strata."));
}

void
check_memory(double bytes)
{
	if (bytes > max_memory_bytes())
		reject_memory(bytes, NULL);
}

int
spill_memory_kb(void)
{
	return Min(max_memory_kb / 16, Max(work_mem, 32 * 1024));
}
