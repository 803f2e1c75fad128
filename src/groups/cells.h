/* A source's rows, counted by stratum, group, prediction and label. */
#ifndef ENVYFREE_GROUPS_CELLS_H
#define ENVYFREE_GROUPS_CELLS_H

#include "core/groups/rates.h"
#include "groups/request.h"
#include "groups/rows.h"
#include "reading/grouping.h"

#define NO_LABEL (-1)

typedef struct Cell
{
	double score;     /* if scores are not kept, an infinity on its side of the threshold */
	int combination;  /* its number in the Grouping */
	int16 prediction; /* the number of its Category, unless it is a score */
	int16 label;      /* likewise, or NO_LABEL */
	WeightedCount weighted;
} Cell;

/* Rows that could not be used, or that weigh nothing. */
typedef struct Loss
{
	double skipped;
	double skipped_weight; /* of those that have one */
	double weightless;
} Loss;

typedef struct PersonCell
{
	Cell cell;
	int64 person;
} PersonCell;

typedef struct Cells
{
	Cell *cells; /* by rising score, if scores are kept */
	size_t count;
	PersonCell *by_person;  /* the same cells with each person's together; NULL without `person`, or
	                           with `rows` */
	GroupRows *rows;        /* if the request keeps them, or else NULL */
	Loss *losses;           /* for each combination */
	Grouping *combinations; /* of the strata's columns and then `groups` */
	Categories *predictions; /* NULL for scores, and without a prediction */
	Categories *labels;      /* or NULL */
	int64 people;
	int64 skipped;
	int64 unlabelled; /* the people whose label is NULL */
} Cells;

/* Refuses more groups in a stratum than envyfree.max_combinations. */
extern void check_group_count(int groups);

extern Cells cells_read(const Source *source, const GroupRequest *request);

/* Merges kept scores that no rising cutoff tells apart. */
extern void cells_coarsen(Cells *cells, const double *cutoffs, int count);

#endif
