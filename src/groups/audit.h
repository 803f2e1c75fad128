/* A group audit: every group's confusion matrices, from one read of the source. */
#ifndef ENVYFREE_GROUPS_AUDIT_H
#define ENVYFREE_GROUPS_AUDIT_H

#include "utils/jsonb.h"

#include "core/groups/auc.h"
#include "groups/request.h"
#include "reading/grouping.h"

typedef struct GroupCounts
{
	GroupValues values; /* of its table's attributes */
	Jsonb *subject;
	bool is_unknown; /* one of its values is */
	WeightedCount labelled;
	WeightedCount unlabelled;
	Confusion *by_class;
	List *recounted; /* the classes whose true negatives are added up, not found by subtraction */
	Auc auc;
} GroupCounts;

/* The groups that are compared with each other: those of some attributes, in one stratum. */
typedef struct GroupTable
{
	List *attributes; /* of SourceColumns; tables of the same attributes share the list */
	List *attribute_names;
	Jsonb *stratum;
	GroupCounts *groups;
	int group_count;
} GroupTable;

typedef struct GroupAudit
{
	const GroupRequest *request;
	List *tables;
	List *classes; /* their names */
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
group_is_compared(const GroupAudit *audit, const GroupCounts *group, Metric metric)
{
	return !group->is_unknown && group_people(group, metric) >= audit->request->min_size;
}

/* Call it in a job, with a settled request. */
extern GroupAudit group_audit(const Source *source, const GroupRequest *request);

#endif
