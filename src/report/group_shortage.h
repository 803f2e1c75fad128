/* Why a table of groups cannot be judged. Each gives the cause in plain words, or NULL. */
#ifndef ENVYFREE_REPORT_GROUP_SHORTAGE_H
#define ENVYFREE_REPORT_GROUP_SHORTAGE_H

#include "groups/compare.h"
#include "report/reporter.h"

/* A group that has lost its rows or weight, or with `needs_labels` its labels; or unknown groups.
 */
extern const char *table_loss(const Reporter *reporter, const GroupTable *table, bool needs_labels);

/* The same for a loss that is allowed, but large enough to mention. */
extern const char *table_caveat(const Reporter *reporter, const GroupTable *table,
                                bool needs_labels);

/* Under two groups, or one decision for everyone. Call it once for each table that is not a
 * stratum. */
extern const char *table_sameness(Reporter *reporter, const GroupAudit *audit,
                                  const GroupTable *table);

/* Of the compared groups: how many people do not get the commonest decision. */
extern double table_minority(const GroupAudit *audit, const GroupTable *table);

#endif
