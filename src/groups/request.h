/* What a group audit is asked to do: the arguments of group_fairness(), or a report's section. */
#ifndef ENVYFREE_GROUPS_REQUEST_H
#define ENVYFREE_GROUPS_REQUEST_H

#include <math.h>

#include "pg/source.h"

typedef struct GroupRequest
{
	List *groups; /* of SourceColumns */
	List *within; /* of SourceColumns, or NIL */
	const SourceColumn *prediction;
	const SourceColumn *label;  /* or NULL */
	const SourceColumn *weight; /* or NULL */
	const char *positive;       /* or NULL */
	double threshold;           /* or NaN */
	bool above_median;
	bool multiclass;
	int64 min_size;
	double confidence;
} GroupRequest;

static inline bool
request_has_score(const GroupRequest *request)
{
	return request->above_median || !isnan(request->threshold);
}

static inline bool
request_has_auc(const GroupRequest *request)
{
	return request_has_score(request) && request->label;
}

/* Otherwise PostgreSQL applies the threshold, and far fewer cells come back. */
static inline bool
request_keeps_scores(const GroupRequest *request)
{
	return request->above_median || request_has_auc(request);
}

#endif
