/* Adds a source's cells to the groups of one way to divide people. */
#ifndef ENVYFREE_GROUPS_COUNTING_H
#define ENVYFREE_GROUPS_COUNTING_H

#include "utils/jsonb.h"

#include "core/groups/auc.h"
#include "core/groups/repeats.h"
#include "groups/classes.h"

typedef struct GroupCounts
{
	GroupValues values; /* of its table's attributes */
	Jsonb *subject;
	bool is_unknown; /* one of its values is */
	int pooled;      /* its position in the table that pools its stratum */
	WeightedCount labelled;
	WeightedCount unlabelled;
	Loss loss;
	Confusion *by_class; /* and after those, one for the favourable predictions if they are named */
	Repeats *repeats;    /* likewise; NULL without `person` */
	List *recounted; /* the classes whose true negatives are added up, not found by subtraction */
	Auc *auc;        /* or NULL */
	Rate *inferred;  /* with `membership`, by Metric; else NULL */
	void *figures;   /* what an analysis of the rows has found, or NULL */
} GroupCounts;

static inline int64
group_people(const GroupCounts *group, Metric metric)
{
	return (int64) rint(group->labelled.rows +
	                    (metric_needs_label(metric) ? 0 : group->unlabelled.rows));
}

typedef struct Counting
{
	const GroupRequest *request;
	const Cells *cells;
	const Classes *classes;
	const double *cutoffs;  /* for each combination: the lowest positive score, or NaN */
	GroupCounts **group_of; /* likewise */
	GroupCounts *groups;
	int group_count;
	const int *stratum_of; /* for each combination, from 0 */
	int strata;
} Counting;

extern double *find_cutoffs(const Counting *counting);

/* Where a cell's rows count in a metric, if there is one positive class. */
extern ConfusionCell counted_cell(const Counting *counting, const Cell *cell, Metric metric);

/* Gives the groups their confusion matrices, losses, AUCs and repeats. */
extern void count_groups(const Counting *counting);

#endif
