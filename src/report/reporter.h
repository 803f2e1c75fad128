/* Judges findings and returns them, for the sections of fairness_report(). */
#ifndef ENVYFREE_REPORT_REPORTER_H
#define ENVYFREE_REPORT_REPORTER_H

#include "pg/json.h"
#include "pg/result.h"
#include "report/finding.h"

/* What the spec asks of every section, unless the section says otherwise. */
typedef struct SectionSettings
{
	int64 min_people;
	double max_skipped;
	double confidence;
} SectionSettings;

typedef struct Reporter
{
	ResultBuilder *result;
	const char *name;
	const char *source; /* its identity */
	int64 rows;         /* that the sections so far have read */
	TimestampTz run_at;
	MemoryContext finding_memory;
	SectionSettings settings;
	int64 skipped;
	const char *shortage; /* why the section has too little data, or NULL */
} Reporter;

/* A finding being written. Its subject and detail are open objects. */
typedef struct Draft
{
	const char *measure;
	FindingNumbers numbers;
	JsonBuilder subject;
	JsonBuilder detail;
	const char *note;
	bool is_headline; /* it shows a shortage of data even without a limit */
	bool lacks_data;
	MemoryContext caller_memory;
} Draft;

/*
 * Call it before a section's first finding. False if there is too little data. Refuses a section
 * that read more rows than an earlier one.
 */
extern bool reporter_count(Reporter *reporter, int64 people, int64 skipped);

/* What is allocated between these two is freed by the second. */
extern Draft draft_begin(const Reporter *reporter, const char *measure, int64 people);
extern void draft_end(const Reporter *reporter, Draft *draft);

/* Adds a List of C strings as the subject's "attributes". */
extern void draft_add_attributes(Draft *draft, List *names);

#endif
