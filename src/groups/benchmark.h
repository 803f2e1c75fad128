/* The table of rates on which a verdict rests: who counts in full, and who is the benchmark. */
#ifndef ENVYFREE_GROUPS_BENCHMARK_H
#define ENVYFREE_GROUPS_BENCHMARK_H

#include "groups/compare.h"

/* With `is_flipped`, each rate is that of the other outcome. It pools a pooled table's strata. */
extern RateTable *benchmark_table(const Comparison *comparison, Metric metric, bool is_flipped);

#endif
