/* A group audit: every group's confusion matrices, from one read of the source. */
#ifndef ENVYFREE_GROUPS_AUDIT_H
#define ENVYFREE_GROUPS_AUDIT_H

#include "utils/jsonb.h"

#include "core/groups/auc.h"
#include "core/groups/repeats.h"
#include "groups/cells.h"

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
} GroupCounts;

/* The groups that are compared with each other: those of some attributes, in one stratum. */
typedef struct GroupTable
{
	List *attributes; /* of SourceColumns; tables of the same attributes share the list */
	List *attribute_names;
	Jsonb *stratum;
	GroupCounts *groups;
	int group_count;
	const Category *period; /* NULL if there is none, or it is unknown */
	double cutoff;          /* the lowest positive score; NaN if there is none, or not just one */
	double min_people;      /* for a group to be compared */
	List *strata;           /* the GroupTables that it pools, or NIL */
} GroupTable;

typedef struct GroupAudit
{
	const GroupRequest *request;
	List *tables;  /* by attributes, and then by period and stratum; only the pooled ones, if any */
	List *classes; /* their names */
	const char *favorable; /* likewise, or NULL */
	bool is_multiclass;
	int64 people;
	int64 skipped;
	int64 unlabelled; /* the people whose label is NULL, who count only in selection rates */
	Categories *const *attributes; /* for each of the request's groups */
} GroupAudit;

static inline int64
group_people(const GroupCounts *group, Metric metric)
{
	return (int64) (group->labelled.rows +
	                (metric_needs_label(metric) ? 0 : group->unlabelled.rows));
}

static inline bool
group_is_compared(const GroupTable *table, const GroupCounts *group, Metric metric)
{
	return !group->is_unknown && (double) group_people(group, metric) >= table->min_people;
}

/* Call it in a job, with a settled request. */
extern GroupAudit group_audit(const Source *source, const GroupRequest *request);

#endif
