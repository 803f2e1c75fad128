/* Takes a group audit's tables through a report's periods. */
#ifndef ENVYFREE_REPORT_GROUP_TABLES_H
#define ENVYFREE_REPORT_GROUP_TABLES_H

#include "groups/audit.h"
#include "report/section.h"

typedef struct TableRows
{
	int64 people;
	int64 unlabelled;
	int64 skipped;
} TableRows;

extern TableRows table_rows(const GroupTable *table);

/* The keys that all sections on groups share. */
#define GROUP_KEYS "groups", "weight", "count", "person", "reference", "min_size", SETTINGS_KEYS

/* Reads those, and whichever of `label`, `positive` and `membership` the section has. */
extern GroupRequest spec_group_request(Spec *spec);

/* Call it first. False if there is too little data. */
extern bool tables_begin(Reporter *reporter, const GroupAudit *audit);

/* Calls `report` for each table of each period that is judged. */
typedef void (*TableReporter)(void *context, Reporter *reporter, const GroupTable *table);
extern void tables_report(Reporter *reporter, const GroupAudit *audit, TableReporter report,
                          void *context);

#endif
