/* Asking the planner, to choose between two ways that give the same result. */
#ifndef ENVYFREE_PG_ESTIMATE_H
#define ENVYFREE_PG_ESTIMATE_H

/* The rows that one SELECT is expected to return. It is not run, and cannot use kept rows. */
extern double estimate_rows(const char *select);

#endif
