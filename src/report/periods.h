/* The spec's `time` and `period`: which period a row is in, and which periods are complete. */
#ifndef ENVYFREE_REPORT_PERIODS_H
#define ENVYFREE_REPORT_PERIODS_H

#include "pg/options.h"
#include "reading/grouping.h"

#define PERIOD_KEYS "time", "period", "time_zone", "until"

/* Times are those of a clock in the spec's zone, so a day is a day when the clocks change. */
typedef struct Periods
{
	const SourceColumn *time;
	const SourceColumn *start; /* of each row's period */
	Interval length;
	Timestamp end; /* of the last complete period */
} Periods;

/* NULL without `time`. */
extern Periods *periods_read(const Options *options, const Source *source, TimestampTz now);

/* The start of the period that is `steps` later. */
extern Timestamp periods_step(const Periods *periods, Timestamp start, int steps);

extern double periods_per_year(const Periods *periods);

/* "2027-03-03", with the time of day if periods are not whole days. */
extern char *periods_name(const Periods *periods, Timestamp start);

#endif
