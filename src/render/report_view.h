/* Collected findings, arranged for rendering: by report, run and measure. */
#ifndef ENVYFREE_RENDER_REPORT_VIEW_H
#define ENVYFREE_RENDER_REPORT_VIEW_H

#include "nodes/pg_list.h"

#include "render/collection.h"
#include "report/sections.h"

/* One run of a report, or the latest findings for one period. */
typedef struct Run
{
	TimestampTz run_at;
	Timestamp period; /* or UNKNOWN_TIME */
	Status worst;
	bool had_failed; /* before it was restated */
	int counts[STATUS_COUNT];
	const char *audited[SECTION_COUNT]; /* JSON; NULL for a section that does not say */
	const char *about; /* JSON, or empty; NULL if no section says what it audited */
} Run;

typedef struct ReportView
{
	const char *name;
	List *runs;      /* oldest first; never empty */
	List *latest;    /* the last run's Findings, by measure and subject */
	List *headlines; /* those of them to list, worst first */
	List *history;   /* every run's Findings that can have a trend, by measure, subject and run */
	int64 people;    /* the most in any finding of the last run */
	int64 skipped;
	const JsonbValue *audited; /* by the last run's last section; or NULL */
	const JsonbValue *about;   /* of the last run; or NULL */
} ReportView;

/* A List of ReportViews, by name. It is the same for any order of the rows. */
extern List *report_views(const Collection *collection);

static inline const Run *
report_last_run(const ReportView *report)
{
	return llast(report->runs);
}

static inline bool
report_has_periods(const ReportView *report)
{
	return report_last_run(report)->period != UNKNOWN_TIME;
}

/* Whether it is the summary that New York City's Local Law 144 asks for. */
extern bool report_is_ll144(const ReportView *report);

/* What the last run allows of a measure; NaN where it sets no limit. */
extern Range report_limits(const ReportView *report, const char *measure);

/* The Findings of the same measure and subject, oldest first. NIL for one that has no trend. */
extern List *report_series(const ReportView *report, const Finding *finding);

extern int run_checks(const Run *run);

/* When it ran, or its period. */
extern char *run_date(const Run *run);

#endif
