/* The group that the others are compared with. */
#ifndef ENVYFREE_GROUPS_REFERENCE_H
#define ENVYFREE_GROUPS_REFERENCE_H

#include "groups/audit.h"

/* Reads {"race": "White"} into a List with a string or NULL for each of the request's groups. */
extern List *reference_read(const Source *source, const GroupRequest *request, Jsonb *reference);

/* Refuses a value that nobody has. */
extern void reference_check(List *reference, const GroupAudit *audit);

/* The largest compared group that has the reference's values, or NO_GROUP. */
extern int reference_find(List *reference, const GroupAudit *audit, const GroupTable *table,
                          Metric metric);

#endif
