/* A source's rows, counted by stratum, group, prediction and label. */
#ifndef ENVYFREE_GROUPS_CELLS_H
#define ENVYFREE_GROUPS_CELLS_H

#include "core/groups/rates.h"
#include "groups/request.h"

#define NO_LABEL (-1)

typedef struct Cell
{
	double score;     /* if scores are kept */
	int combination;  /* positions in the lists of Cells */
	int16 prediction; /* unless scores are kept */
	int16 label;      /* or NO_LABEL */
	WeightedCount weighted;
} Cell;

typedef struct Cells
{
	Cell *cells; /* by rising score, if scores are kept */
	size_t count;
	List *combinations; /* each an array with a string or NULL for each of `within` and `groups` */
	List *predictions;  /* the distinct values, as strings */
	List *labels;
	int64 people;
	int64 skipped;
	int64 unlabelled; /* the people whose label is NULL */
} Cells;

/* Refuses more groups in a stratum than envyfree.max_combinations. */
extern void check_group_count(int groups);

extern Cells cells_read(const Source *source, const GroupRequest *request);

#endif
