/* What a group audit is asked to do: the arguments of group_fairness(), or a report's section. */
#ifndef ENVYFREE_GROUPS_REQUEST_H
#define ENVYFREE_GROUPS_REQUEST_H

#include <math.h>

#include "catalog/pg_type.h"

#include "reading/reading.h"

typedef struct GroupRequest
{
	Reading *reading;
	List *groups; /* of SourceColumns */
	List *within; /* of SourceColumns, or NIL */
	const SourceColumn *prediction;
	const SourceColumn *label;  /* or NULL */
	const SourceColumn *weight; /* or NULL */
	const char *positive;       /* or NULL */
	double threshold;           /* or NaN */
	bool above_median;
	bool multiclass;
	bool allows_one_class; /* a column with one class may lack `positive`: nobody need be in it */
	int64 min_size;
	double confidence;
} GroupRequest;

/* Refuses a request that contradicts itself or its columns' types, and has its scores and weights
 * read as numbers. */
extern void group_request_settle(GroupRequest *request);

/* Text or an enum, as opposed to a boolean or a number. */
static inline bool
column_has_words(const SourceColumn *column)
{
	return column->type != BOOLOID && !type_is_number(column->type);
}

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
