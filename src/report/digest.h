/* Collected findings, arranged for showing: by report, run and measure. */
#ifndef ENVYFREE_REPORT_DIGEST_H
#define ENVYFREE_REPORT_DIGEST_H

#include "nodes/pg_list.h"

#include "report/collection.h"
#include "report/measures.h"

/* Anyone may have edited it, so nothing about its values can be assumed, except as noted. */
typedef struct Finding
{
	const Record *record;
	FindingNumbers numbers; /* finite or NaN */
	MeasureInfo measure;
	Status status;
	const char *subject_text;
	JsonbValue *subject; /* NULL if absent, or not of the latest run */
	JsonbValue *detail;  /* read only for the headlines */
} Finding;

typedef struct Run
{
	TimestampTz run_at;
	Status worst;
	int counts[STATUS_COUNT];
} Run;

typedef struct Report
{
	const char *name;
	List *runs;      /* oldest first; never empty */
	List *latest;    /* the last run's Findings, by measure and subject */
	List *headlines; /* those of them to list, worst first */
	List *history;   /* every run's Findings that can have a trend, by measure, subject and time */
	int64 people;    /* the most in any finding of the last run */
	int64 skipped;
} Report;

/* A List of Reports, by name. It is the same for any order of the rows. */
extern List *digest_reports(const Collection *collection);

static inline const Run *
report_last_run(const Report *report)
{
	return llast(report->runs);
}

extern JsonbValue *finding_read_detail(const Finding *finding);

/* What the last run allows of a measure; NaN where it sets no limit. */
extern Range report_limits(const Report *report, const char *measure);

extern int run_checks(const Run *run);

/* 0 for findings of one measure and subject. */
extern int compare_series(const Finding *a, const Finding *b);

#endif
