/* The group that the others are compared with. */
#ifndef ENVYFREE_GROUPS_REFERENCE_H
#define ENVYFREE_GROUPS_REFERENCE_H

#include "groups/audit.h"

/* Reads {"race": "White"} into a List with a string or NULL for each of the request's groups. */
extern List *reference_read(const Source *source, const GroupRequest *request, Jsonb *reference);

/* Turns those names into Categories. If they `must_occur`, it refuses one that no row has. */
extern List *reference_match(List *names, const GroupAudit *audit, bool must_occur);

/* Whether it names a value of any of the table's attributes. */
extern bool reference_applies(List *reference, const GroupAudit *audit, const GroupTable *table);

/* The largest compared group that has the reference's values, or NO_GROUP. */
extern int reference_find(List *reference, const GroupAudit *audit, const GroupTable *table,
                          Metric metric);

#endif
