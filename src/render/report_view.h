/* Collected findings, arranged for rendering: by report, run and measure. */
#ifndef ENVYFREE_RENDER_REPORT_VIEW_H
#define ENVYFREE_RENDER_REPORT_VIEW_H

#include "nodes/pg_list.h"

#include "render/collection.h"
#include "report/measures.h"

typedef struct Run
{
	TimestampTz run_at;
	Status worst;
	int counts[STATUS_COUNT];
} Run;

typedef struct ReportView
{
	const char *name;
	List *runs;      /* oldest first; never empty */
	List *latest;    /* the last run's Findings, by measure and subject */
	List *headlines; /* those of them to list, worst first */
	List *history;   /* every run's Findings that can have a trend, by measure, subject and time */
	int64 people;    /* the most in any finding of the last run */
	int64 skipped;
} ReportView;

/* A List of Reports, by name. It is the same for any order of the rows. */
extern List *report_views(const Collection *collection);

static inline const Run *
report_last_run(const ReportView *report)
{
	return llast(report->runs);
}

/* What the last run allows of a measure; NaN where it sets no limit. */
extern Range report_limits(const ReportView *report, const char *measure);

extern int run_checks(const Run *run);

/* 0 for findings of one measure and subject. */
extern int compare_series(const Finding *a, const Finding *b);

#endif
