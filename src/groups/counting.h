/* Adds a source's cells to the groups of one way to divide people. */
#ifndef ENVYFREE_GROUPS_COUNTING_H
#define ENVYFREE_GROUPS_COUNTING_H

#include "groups/audit.h"
#include "groups/classes.h"

typedef struct Counting
{
	const GroupRequest *request;
	const Cells *cells;
	const Classes *classes;
	const double *cutoffs;  /* for each combination: the lowest positive score, or NaN */
	GroupCounts **group_of; /* likewise */
	GroupCounts *groups;
	int group_count;
} Counting;

/* `stratum_of` numbers each combination's stratum, from 0 to under `strata`. */
extern double *find_cutoffs(const GroupRequest *request, const Cells *cells, const int *stratum_of,
                            int strata);

/* Gives the groups their confusion matrices, losses, AUCs and repeats. */
extern void count_groups(const Counting *counting);

#endif
