/* The envy of all pairs of people, added up by the pair walk. */
#ifndef ENVYFREE_CORE_ENVY_TOTALS_H
#define ENVYFREE_CORE_ENVY_TOTALS_H

#include "core/envy/walk.h"

/* Adds the envy that the walk's people feel to `totals`. The walk needs no kind and no outputs. */
extern void walk_totals(const Walk *walk, EnvyTotals *totals);

/* `utility` and `lotteries` have a row of `outcomes` numbers for each person. */
extern EnvyTotals envy_totals(const double *utility, const double *lotteries, int64_t people,
                              int outcomes, double tolerance);

#endif
