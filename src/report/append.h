/* Runs a report, adds to its history what is not there yet, and finds what to alert on. */
#ifndef ENVYFREE_REPORT_APPEND_H
#define ENVYFREE_REPORT_APPEND_H

#include "report/finding.h"

#define MAX_LISTED_ALERTS 5

/* An alert's columns, after those of its finding. */
enum
{
	ALERT_ALIKE = COLUMN_COUNT, /* how many have its status */
	ALERT_SINCE,
	ALERT_VALUE_SINCE,
	ALERT_NOTE
};

/*
 * Leaves in SPI_tuptable the first few alerts with each status that is not a pass. `name` is the
 * history's in SQL, and `schema` is from extension_schema().
 */
extern void history_append(Oid history, const char *name, const char *schema, Datum source,
                           Datum spec);

#endif
