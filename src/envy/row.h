/* One person's utility and allocation, read from SQL values and checked. */
#ifndef ENVYFREE_ENVY_ROW_H
#define ENVYFREE_ENVY_ROW_H

#include "envy/person.h"
#include "pg/vector.h"

/* `outcomes` is that of earlier rows, or 0 for the first. */
extern void read_utility(Vector *utility, Datum array, int outcomes);

/* Returns the outcome numbered from 0. */
extern int read_outcome(int64 outcome, int outcomes);

/* Returns what the person expects of it, once rescaled. The vector stays as it was stored. */
extern Expectation read_lottery(Vector *lottery, Datum array, const Vector *utility);

/* Refuses an audit past envyfree.max_comparisons. */
extern void check_comparisons(int64 people, int distinct_lotteries);

#endif
