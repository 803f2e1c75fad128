/* Follows groups from period to period, with a sequential test for each pair of them. */
#ifndef ENVYFREE_REPORT_GROUP_MONITOR_H
#define ENVYFREE_REPORT_GROUP_MONITOR_H

#include "report/group_verdict.h"

/* The groups that some attributes have had so far. */
typedef struct GroupHistory GroupHistory;

typedef struct MonitorVerdict
{
	Status status;
	const Evidence *alarm; /* if it fails: that of the worst pair, whose groups follow */
	Jsonb *lowest;
	Jsonb *highest;
	const char *note; /* or NULL */
} MonitorVerdict;

/* Call it once for each period's table. `cause` gets which group has all but vanished, or NULL. */
extern GroupHistory *group_history_enter(Reporter *reporter, const GroupTable *table,
                                         double min_size, const char **cause);

/* Adds the period to the check's evidence, and judges all of that. */
extern MonitorVerdict monitor_gap(Reporter *reporter, GroupHistory *history, const GapCheck *check);

#endif
