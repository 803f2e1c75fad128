/* The subgroups of a source that a metric finds worst off. */
#ifndef ENVYFREE_REVIEW_WORST_H
#define ENVYFREE_REVIEW_WORST_H

#include "groups/audit.h"

#define DEFAULT_SUBGROUP_DEPTH 3

typedef struct WorstRequest
{
	GroupRequest request; /* settled, with no groups or strata; min_size is of a subgroup */
	List *columns;
	List *categorical;
	Metric metric;
	int depth;
	int top;
} WorstRequest;

typedef struct WorstSubgroup
{
	Jsonb *subject; /* such as {"sex": "female", "age": "<= 24"} */
	int64 people;
	double value;
	Range interval;
	double overall;
	bool is_significant;
} WorstSubgroup;

/* A List of WorstSubgroups, worst first. `audit` gets the counts of rows. */
extern List *find_worst(const Source *source, WorstRequest *worst, GroupAudit *audit);

#endif
