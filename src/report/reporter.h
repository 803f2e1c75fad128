/* Judges findings and returns them, for the sections of fairness_report(). */
#ifndef ENVYFREE_REPORT_REPORTER_H
#define ENVYFREE_REPORT_REPORTER_H

#include "core/groups/monitor.h"
#include "pg/dictionary.h"
#include "pg/json.h"
#include "pg/result.h"
#include "report/finding.h"
#include "report/periods.h"

/* What the spec asks of every section, unless the section says otherwise. */
typedef struct SectionSettings
{
	int64 min_people;
	double max_skipped;
	double confidence;
} SectionSettings;

typedef struct Reporter Reporter;

struct Reporter
{
	ResultBuilder *result;
	const char *name;
	const char *source; /* its identity */
	int64 rows;         /* that the sections so far have read */
	int64 untimed;      /* those of them that are in no period */
	TimestampTz run_at;
	const Periods *periods; /* or NULL */
	Jsonb *about;           /* or NULL */
	MemoryContext memory;
	MemoryContext finding_memory;

	/* Of the section that is running. */
	SectionSettings settings;
	Jsonb *audited;
	bool shows_small_groups; /* a law asks for their rates */
	const void *plan;
	void (*report_nothing)(const void *plan, Reporter *reporter);
	Dictionary series_keys;
	List *series;

	/* Of the period that is being judged, or of all the rows. */
	Timestamp period;
	int64 people;
	int64 skipped;
	const char *feed_fault; /* why none of the period's findings can be judged, or NULL */
	const char *shortage;   /* the same for those since the last reporter_count() */
};

/* A finding being written. Its subject and detail are open objects. */
typedef struct Draft
{
	const char *measure;
	FindingNumbers numbers;
	double trials; /* that its value is a share of, unless the section judges it */
	double fewest; /* people behind any of its rates */
	bool is_judged;
	bool is_estimate; /* from a sample, which cannot show that there is none */
	bool is_amount;   /* and so may be above 1 */
	Status status;    /* if the section has judged it */
	JsonBuilder subject;
	JsonBuilder detail;
	Timestamp since; /* the period in which its evidence of a breach begins */
	const char *note;
	const char *note_if_failed;
	const char *shortage; /* why this one finding cannot be judged, or NULL */
	bool is_headline;     /* it shows a shortage of data even without a limit */
	bool is_of_stratum;   /* there are many, so it does not say what was audited */
	MemoryContext caller_memory;
} Draft;

/* Call it before findings that have these rows. False if there is too little data. */
extern bool reporter_count(Reporter *reporter, int64 people, int64 skipped);

/* Zeroed at first, and the same for the same key and size in each of a section's periods. */
extern void *reporter_series(Reporter *reporter, const void *key, size_t key_size, size_t size);

/* What is allocated between these two is freed by the second. */
extern Draft draft_begin(const Reporter *reporter, const char *measure, int64 people);
extern void draft_end(Reporter *reporter, Draft *draft);

/* Adds a List of C strings as the subject's "attributes". */
extern void draft_add_attributes(Draft *draft, List *names);

/* Why the finding cannot be judged, or NULL. Call it once its limits are set. */
extern const char *draft_shortage(const Reporter *reporter, const Draft *draft);

/* Opens the object "breach" in the detail, with what a monitor's alarm rests on. */
extern void draft_open_breach(const Reporter *reporter, Draft *draft, const Evidence *alarm,
                              GapForm form);

#endif
