/* A group audit: every group's confusion matrices, from one read of the source. */
#ifndef ENVYFREE_GROUPS_AUDIT_H
#define ENVYFREE_GROUPS_AUDIT_H

#include "groups/counting.h"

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
	GroupRows *rows;               /* if the request has values; close them with rows_end() */
	List *countings; /* one for each way to divide people; their cells last only with `rows` */
} GroupAudit;

static inline bool
group_is_compared(const GroupTable *table, const GroupCounts *group, Metric metric)
{
	return !group->is_unknown && (double) group_people(group, metric) >= table->min_people;
}

/* What a min_size, which may be a share, comes to in this table. */
extern double table_min_people(const GroupTable *table, double min_size);

/* Call it in a job, with a settled request. */
extern GroupAudit group_audit(const Source *source, const GroupRequest *request);

/* The same for cells that were read already. */
extern GroupAudit group_audit_of(const Cells *cells, const Classes *classes,
                                 const GroupRequest *request);

#endif
