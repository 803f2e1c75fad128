/*
 * The pair walk: the one loop over all pairs of people, behind every audit of lotteries.
 *
 * Person i has utilities u[i] and the lottery p[i]. Their envy of person j is
 *
 *     envy(i, j) = u[i] . p[j] - u[i] . p[i] = g[i] . p[j],   with g[i][y] = u[i][y] - u[i] . p[i]
 *
 * since p[j] sums to 1. It depends on j only through the lottery, so the walk visits each distinct
 * lottery once and weights it by the number of people who hold it. That takes
 * people x distinct lotteries x outcomes multiplications: a matrix product, whose entries are
 * counted or summed as they appear and never stored.
 *
 * The loops are nested for the caches. A run of lotteries that fits the second-level cache meets
 * 1,024 people, WALK_BLOCK at a time, and the kernel (kernel_template.h) takes a block of people
 * past that run with one person in each vector lane.
 */
#ifndef ENVYFREE_CORE_ENVY_WALK_H
#define ENVYFREE_CORE_ENVY_WALK_H

#include "core/envy/walk_task.h"

/* Walks, with parallel workers where they pay. The host supplies it, in envy/walk_parallel.c. */
extern void walk_run(const Walk *walk);

/* Walks in this process. */
extern void walk_serial(const Walk *walk);

/* Views of part of a walk. Counts are cut to what there is. */
extern Walk walk_of_people(const Walk *walk, int64_t first, int64_t count);
extern Walk walk_of_lotteries(const Walk *walk, int first, int count);

extern void walk_show_progress(const Walk *walk, int64_t people_done);

#endif
