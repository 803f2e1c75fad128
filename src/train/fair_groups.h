/* For fit_fair_classifier: each person's cell, and the groups whose rates must be close. */
#ifndef ENVYFREE_TRAIN_FAIR_GROUPS_H
#define ENVYFREE_TRAIN_FAIR_GROUPS_H

#include "core/remedy/certificate.h"
#include "groups/compare.h"
#include "train/table.h"

typedef struct FairGroups
{
	int cells;
	int *cell_of; /* each row */
	RateFamily *families;
	int family_count;
	List *left_out;       /* the names of groups under min_size */
	const char *smallest; /* of those that are compared */
	int smallest_rows;
} FairGroups;

/* As in group_fairness: each attribute alone, and then their intersection. `attributes` has
 * TableFields. */
extern FairGroups fair_groups_find(FitTable *table, List *attributes, const bool *is_positive,
                                   Measure measure, double min_size);

#endif
