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

/* "1 person", "2 people" */
extern char *format_amount(int64 count, const char *one, const char *more);

/* In UTC, so that a page says the same to every reader. */
extern char *format_date(TimestampTz time);
extern char *format_time(TimestampTz time);

/* A period's start, with the time of day unless that is midnight. */
extern char *format_period(Timestamp start);

/* Reads what periods_name() wrote. UNKNOWN_TIME for anything else. */
extern Timestamp parse_period(const char *name);

#endif
