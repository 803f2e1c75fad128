/*
 * Searches for the subgroups with the highest rate of a bad outcome.
 *
 * A subgroup has a condition on each of a few columns: one category, or a range of bands. For each
 * set of columns one pass counts a table, whose running sums then give every such subgroup's rate.
 *
 * Subgroups are ranked by the low end of their interval, so that chance does not favour small ones.
 * The intervals hold for all that were tried together: the risk of error is shared evenly among the
 * depths, then among the sets of columns, and then among a set's subgroups (Bonferroni).
 *
 * Near-duplicates go in two steps. A subgroup gives way to a wider one whose other people fare
 * about as badly. And it is listed only if most of its people, and of its excess, are in none
 * listed above.
 */
#ifndef ENVYFREE_CORE_REVIEW_SUBGROUPS_H
#define ENVYFREE_CORE_REVIEW_SUBGROUPS_H

#include "core/review/subgroup_scan.h"

/* Returns how many it found, worst first. `overall` gets everyone's rate. */
extern int find_subgroups(const SubgroupSearch *search, Subgroup **found, Rate *overall);

#endif
