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

/* How a period differs from those before it, in plain words. Either may be NULL. */
typedef struct FeedChange
{
	const char *fault;  /* it cannot be judged */
	const char *caveat; /* a pass should say this */
} FeedChange;

/* Call it once for each period's table. `minority` has those who get the rarer decisions, if any.
 */
extern GroupHistory *group_history_enter(Reporter *reporter, const GroupTable *table,
                                         double min_size, double minority, FeedChange *change);

/* Adds the period to the check's evidence, and judges all of that. */
extern MonitorVerdict monitor_gap(Reporter *reporter, GroupHistory *history, const GapCheck *check);

#endif
