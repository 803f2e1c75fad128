/* Takes a section through its periods in order, and reports those whose rows are missing. */
#ifndef ENVYFREE_REPORT_TIMELINE_H
#define ENVYFREE_REPORT_TIMELINE_H

#include "report/reporter.h"

/* Call it once the rows are read. It refuses a section that read more of them than an earlier one.
 */
extern void timeline_begin(Reporter *reporter, int64 rows, int64 untimed);

/*
 * Starts a period that has rows, or without periods the only one. False if it is not to be judged:
 * its start is unknown, or it is not complete.
 */
extern bool timeline_enter(Reporter *reporter, Timestamp start, int64 rows);

/* In place of those, for a section that could test none of its rows. */
extern void timeline_report_untested(Reporter *reporter, const char *cause);

extern void timeline_end(Reporter *reporter);

#endif
