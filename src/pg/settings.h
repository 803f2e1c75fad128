/* The envyfree.* settings, and the checks of memory against envyfree.max_memory. */
#ifndef ENVYFREE_PG_SETTINGS_H
#define ENVYFREE_PG_SETTINGS_H

#include "core/base/limits.h"

extern double max_comparisons;
extern double max_pairs;
extern int max_assign_people;
extern int max_combinations;

extern void settings_define(void);

extern double max_memory_bytes(void);

/* Refuses work that needs more than envyfree.max_memory. */
extern void check_memory(double bytes);
[[noreturn]] extern void reject_memory(double bytes, const char *detail);

/* The kilobytes that one sort or row store may fill before it spills to disk. */
extern int spill_memory_kb(void);

#endif
