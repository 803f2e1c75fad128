/* A row of a report: its numbers and its status. */
#ifndef ENVYFREE_REPORT_FINDING_H
#define ENVYFREE_REPORT_FINDING_H

#include "datatype/timestamp.h"
#include "utils/jsonb.h"

#include "core/stats/intervals.h"

/* From best to worst. Only a row that someone edited has STATUS_UNKNOWN. */
typedef enum Status
{
	STATUS_NONE,
	STATUS_PASS,
	STATUS_INCONCLUSIVE,
	STATUS_UNKNOWN,
	STATUS_NO_DATA,
	STATUS_FAIL,
	STATUS_COUNT
} Status;

#define UNKNOWN_COUNT (-1)
#define UNKNOWN_TIME DT_NOBEGIN

/* Numbers that are NULL in SQL are NaN here, and strings are empty. */
typedef struct FindingNumbers
{
	TimestampTz run_at;
	int64 people;
	int64 skipped;
	double value;
	Range interval;
	Range allowed;
} FindingNumbers;

/* A page shows no rate of fewer people, since it could give them away. */
#define MIN_SHOWN_PEOPLE 5

static inline bool
is_too_few_to_show(double people)
{
	return people > 0 && people < MIN_SHOWN_PEOPLE;
}

/* The columns of the SQL type fairness_finding. */
enum
{
	COLUMN_REPORT,
	COLUMN_RUN_AT,
	COLUMN_MEASURE,
	COLUMN_SUBJECT,
	COLUMN_PEOPLE,
	COLUMN_SKIPPED,
	COLUMN_VALUE,
	COLUMN_CI_LOW,
	COLUMN_CI_HIGH,
	COLUMN_MIN_ALLOWED,
	COLUMN_MAX_ALLOWED,
	COLUMN_STATUS,
	COLUMN_DETAIL,
	COLUMN_COUNT
};

/* NULL for STATUS_NONE and STATUS_UNKNOWN. */
extern const char *status_name(Status status);
extern Status status_from_name(const char *name);

#endif
