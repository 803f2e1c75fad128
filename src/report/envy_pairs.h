/* Which pairs of groups a report lists, where they are too many to list all. */
#ifndef ENVYFREE_REPORT_ENVY_PAIRS_H
#define ENVYFREE_REPORT_ENVY_PAIRS_H

#include "envy/between_groups.h"

#define MAX_FULLY_REPORTED_GROUPS 100

/* A page's heat map has no more. */
#define MAX_MAPPED_GROUPS 80

/*
 * For each envier and envied: the pairs among the most envious groups, and each group's worst. No
 * pair that is left out has a worse status than one that is chosen. `width` is that of a group's
 * values.
 */
extern bool *choose_pairs(const Population *population, const GroupEnvySums *totals, int width);

#endif
