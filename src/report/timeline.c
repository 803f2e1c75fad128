#include "postgres.h"

#include <math.h>

#include "pg/rescan.h"
#include "report/format.h"
#include "report/shortage.h"
#include "report/timeline.h"

/* A longer gap shows in its first periods and its last, since one stray date can make it centuries.
 */
#define MAX_LISTED_GAP 31

#define RECENT_PERIODS 28
#define RECENT_WEEKS 4

/* The rows of the latest periods that had any. */
typedef struct RecentRows
{
	int64 count;
	double rows[RECENT_PERIODS];
} RecentRows;

void
timeline_begin(Reporter *reporter, int64 rows, int64 untimed)
{
	if (reporter->rows != UNKNOWN_COUNT && reporter->rows != rows)
		reject_changed_source();
	reporter->rows = rows;
	reporter->untimed = Max(reporter->untimed, untimed);
	reporter->period = NO_PERIOD;
	reporter->feed_fault = NULL;
}

static void
report_nothing(Reporter *reporter, Timestamp start, int64 rows, const char *cause)
{
	reporter->period = start;
	reporter->feed_fault = cause;
	reporter_count(reporter, rows, 0);
	reporter->report_nothing(reporter->plan, reporter);
}

/* Of the periods after the current one, and before `end`. */
static void
report_gap(Reporter *reporter, Timestamp end)
{
	const Periods *periods = reporter->periods;
	Timestamp last = periods_step(periods, end, -1);
	const char *cause =
	    reporter->period == NO_PERIOD
	        ? "the source has no rows in any complete period"
	        : psprintf("there are no rows after the period of %s", format_period(reporter->period));

	for (int listed = 0; reporter->period < last; listed++)
		report_nothing(reporter,
		               listed < MAX_LISTED_GAP && reporter->period != NO_PERIOD
		                   ? periods_step(periods, reporter->period, 1)
		                   : last,
		               0, cause);
}

static int
compare_rows(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
	       (*(const double *) a < *(const double *) b);
}

/* Adds a period, and returns the median of those before it; NaN if there are none. */
static double
usual_rows(RecentRows *recent, int kept, int64 rows)
{
	RecentRows sorted = *recent;
	int count = (int) Min(recent->count, kept);

	recent->rows[recent->count++ % kept] = (double) rows;
	qsort(sorted.rows, count, sizeof(double), compare_rows);
	return count > 0 ? sorted.rows[(count - 1) / 2] : NAN;
}

/* A Sunday or a night may well be quiet, so a period is also held against its like in earlier
 * weeks. */
static const char *
find_collapse(Reporter *reporter, int64 rows)
{
	int64 phases[] = {PG_INT64_MAX, reporter->period % (7 * USECS_PER_DAY)};
	double usual =
	    usual_rows(reporter_series(reporter, &phases[0], sizeof(int64), sizeof(RecentRows)),
	               RECENT_PERIODS, rows);

	double alike =
	    usual_rows(reporter_series(reporter, &phases[1], sizeof(int64), sizeof(RecentRows)),
	               RECENT_WEEKS, rows);
	bool is_first_week = isnan(alike) && reporter->periods->length.month == 0 &&
	                     periods_per_year(reporter->periods) > DAYS_PER_YEAR / 7;

	usual = fmin(usual, alike);
	if (is_first_week || !has_collapsed((double) rows, usual))
		return NULL;
	return psprintf("the period has %s rows, where about %s are usual", format_count(rows),
	                format_count((int64) usual));
}

bool
timeline_enter(Reporter *reporter, Timestamp start, int64 rows)
{
	const Periods *periods = reporter->periods;

	if (!periods)
		return true;
	if (start == NO_PERIOD || start >= periods->end)
		return false;
	if (reporter->period != NO_PERIOD)
		report_gap(reporter, start);
	reporter->period = start;
	reporter->feed_fault = find_collapse(reporter, rows);
	if (periods_step(periods, start, 1) == periods->end &&
	    (double) reporter->untimed > reporter->settings.max_skipped * (double) reporter->rows)
		reporter->feed_fault =
		    psprintf("%s of the source's %s rows have no time", format_count(reporter->untimed),
		             format_count(reporter->rows));
	return true;
}

void
timeline_report_untested(Reporter *reporter, const char *cause)
{
	report_nothing(reporter,
	               reporter->periods ? periods_step(reporter->periods, reporter->periods->end, -1)
	                                 : NO_PERIOD,
	               reporter->rows, cause);
}

void
timeline_end(Reporter *reporter)
{
	if (reporter->periods)
		report_gap(reporter, reporter->periods->end);
}
