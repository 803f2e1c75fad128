/* Numbers and times as a reader wants them. Each gives plain ASCII in the current context. */
#ifndef ENVYFREE_REPORT_FORMAT_H
#define ENVYFREE_REPORT_FORMAT_H

#include "report/finding.h"

typedef enum Unit
{
	UNIT_PLAIN,
	UNIT_SHARE,
	UNIT_POINTS, /* a difference of shares */
	UNIT_RATIO
} Unit;

/* "n/a" for NaN. */
extern char *format_value(double value, Unit unit);

/* With as many more digits as it takes not to look equal to a limit that it differs from. */
extern char *format_against(double value, Unit unit, Range allowed);

/* With no digit lost, and none added. */
extern char *format_limit(double limit, Unit unit);

extern char *format_count(int64 count);

/* In UTC, so that a page says the same to every reader. */
extern char *format_date(TimestampTz time);
extern char *format_time(TimestampTz time);

#endif
