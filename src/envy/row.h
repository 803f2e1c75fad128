/* The checks on one person's utility and allocation, which every envy audit makes. */
#ifndef ENVYFREE_ENVY_ROW_H
#define ENVYFREE_ENVY_ROW_H

#include "core/envy/person.h"
#include "pg/vector.h"

/* `outcomes` is that of earlier rows, or 0 for the first. */
extern void check_utility(const Vector *utility, int outcomes);

/* Returns the outcome numbered from 0. */
extern int read_outcome(int64 outcome, int outcomes);

/* Returns what the person expects of it, once rescaled. The vector stays as it was stored. */
extern Expectation check_lottery(const Vector *lottery, const Vector *utility);

/* Refuses an audit past envyfree.max_comparisons. */
extern void check_comparisons(int64 people, int distinct_lotteries);

#endif
