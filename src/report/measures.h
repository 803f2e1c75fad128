/* How a section says what its measures are called and how they are shown. */
#ifndef ENVYFREE_REPORT_MEASURES_H
#define ENVYFREE_REPORT_MEASURES_H

#include "report/finding.h"
#include "report/format.h"
#include "report/writer.h"

/* The chart of the page that a measure's findings go into, beside the list of findings. */
typedef enum Chart
{
	CHART_NONE,
	CHART_HISTOGRAM,
	CHART_HEAT_MAP,
	CHART_RATES,
	CHART_SUBGROUPS,
	CHART_CUTOFFS
} Chart;

typedef struct Finding Finding;

typedef struct MeasureInfo
{
	const char *name;
	Unit unit;
	Chart chart;
	const char *title;    /* NULL for a measure that no section has: a row that someone added */
	const char *question; /* that it answers, or NULL */

	/*
	 * Writes a sentence that says what `value`, already formatted, means. NULL gives a plain one.
	 */
	void (*describe)(Writer *writer, const Finding *finding, const char *value);
	const char *preposition; /* between the title and the attributes; NULL for "by" */

	/* There are many, so they have no trend and are listed only if they do not pass. */
	bool is_per_group;

	/* measure_info() sets these. */
	int section; /* SECTION_COUNT if it has none */
	int order;   /* among all measures */
} MeasureInfo;

/* A finding that is read back. Anyone may have edited it, so assume only what is noted. */
struct Finding
{
	FindingNumbers numbers; /* finite or NaN */
	MeasureInfo measure;
	Status status;
	bool is_withheld;         /* its value and interval are then NaN */
	int run;                  /* its position among the report's runs */
	const char *subject_text; /* without the period */
	const char *detail_text;
	JsonbValue *subject; /* NULL if absent, or not of the latest run */
	JsonbValue *detail;  /* parsed only for the findings that are listed */
};

#endif
