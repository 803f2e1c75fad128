/* What a group audit is asked to do: the arguments of group_fairness(), or a report's section. */
#ifndef ENVYFREE_GROUPS_REQUEST_H
#define ENVYFREE_GROUPS_REQUEST_H

#include <math.h>

#include "catalog/pg_type.h"

#include "reading/reading.h"

/* The made-up attribute whose values are the names of the columns of probabilities. */
#define MEMBERSHIP_ATTRIBUTE "membership"
#define MAX_MEMBERSHIPS 50
#define MEMBERSHIP_NOTE                                                                            \
	"assumes that the probabilities are right, and say nothing more once the true group is known"
#define UNTOLD_NOTE "undefined: the probabilities do not tell this group apart"

/* More numbers from each row, for an analysis that goes through the rows. */
typedef struct RowValues
{
	List *sql; /* of each */

	/* False skips the row. */
	bool (*read)(void *context, const Datum *values, const bool *nulls, double *numbers);
	void *context;
} RowValues;

typedef struct GroupRequest
{
	Reading *reading;
	List *groups;                   /* of SourceColumns */
	List *within;                   /* of SourceColumns, or NIL */
	const SourceColumn *prediction; /* or NULL */
	const SourceColumn *label;      /* or NULL */
	const SourceColumn *weight;     /* or NULL */
	const SourceColumn *count;      /* or NULL */
	const SourceColumn *person;     /* or NULL */
	const SourceColumn *period; /* or NULL; it divides people as a first column of `within` would */
	List *positive;             /* these three hold names of classes, or are NIL */
	List *label_positive;
	List *favorable;
	double threshold; /* or NaN */
	bool above_median;
	bool multiclass;
	bool allows_one_class; /* a column with one class may lack `positive`: nobody need be in it */
	bool pools_strata;
	double min_size; /* people, or under 1 a share of the stratum */
	double confidence;
	bool membership;
	List *chances;         /* with that, once settled: the columns that `groups` had */
	RowValues values;      /* or {} */
	bool tries_thresholds; /* many, on the same cells */
	const char *filter;    /* a condition in SQL on the rows, or NULL */
} GroupRequest;

/* Refuses a request that contradicts itself or its columns' types, and has its scores and weights
 * read as numbers. */
extern void group_request_settle(GroupRequest *request);

/* For a score: whether `favorable` is low or false. */
extern bool request_favors_low(const GroupRequest *request);

/* The columns whose values make the tables. */
static inline List *
request_strata(const GroupRequest *request)
{
	return request->period ? lcons((void *) request->period, list_copy(request->within))
	                       : request->within;
}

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

/* Otherwise PostgreSQL counts them. */
static inline bool
request_keeps_rows(const GroupRequest *request)
{
	return request->membership || request->values.read;
}

static inline bool
request_has_auc(const GroupRequest *request)
{
	return request_has_score(request) && request->label && !request_keeps_rows(request) &&
	       !request->tries_thresholds;
}

/* Otherwise PostgreSQL applies the threshold, and far fewer cells come back. */
static inline bool
request_keeps_scores(const GroupRequest *request)
{
	return request->above_median || request->tries_thresholds || request_has_auc(request);
}

#endif
