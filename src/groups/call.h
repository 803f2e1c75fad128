/* A call of a function on groups. They all take the arguments that they share by the same names. */
#ifndef ENVYFREE_GROUPS_CALL_H
#define ENVYFREE_GROUPS_CALL_H

#include "groups/compare.h"
#include "pg/job.h"
#include "pg/result.h"

typedef struct GroupCall
{
	ResultBuilder result;
	Job job;
	Source *source;
	GroupRequest request;   /* not yet settled */
	Jsonb *named_reference; /* or NULL */
	List *reference;        /* the function sets this, from reference_match() */
	const void *context;    /* for its TableWriter */
} GroupCall;

/* Begins the job, and reads whichever of group_fairness()'s arguments the function has. */
extern void group_call_begin(GroupCall *call, FunctionCallInfo fcinfo);

/* Those that an optional text[] argument names. */
extern List *group_call_columns(const GroupCall *call, FunctionCallInfo fcinfo, const char *name);

/* Raises the notices, and ends the job. */
extern Datum group_call_end(GroupCall *call, const GroupAudit *audit);

/* Starts a row with `attributes`, `stratum` and, unless `group` is NULL, `subject`. */
extern void group_call_add_names(GroupCall *call, const GroupTable *table,
                                 const GroupCounts *group);

/* Calls `write` for each table. What it allocates is freed after each. */
typedef void (*TableWriter)(GroupCall *call, const GroupAudit *audit, const GroupTable *table);
extern void group_call_write(GroupCall *call, const GroupAudit *audit, TableWriter write);

#endif
