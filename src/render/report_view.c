#include "postgres.h"

#include <math.h>

#include "core/base/work.h"
#include "pg/scratch.h"
#include "render/report_view.h"
#include "report/fields.h"

static double
finite_or_nan(double number)
{
	return isfinite(number) ? number : NAN;
}

static Range
finite_range(Range range)
{
	return (Range){finite_or_nan(range.low), finite_or_nan(range.high)};
}

static void
read_finding(Finding *finding, const Record *record, int run)
{
	FindingNumbers *numbers = &finding->numbers;

	*finding = (Finding){record->numbers,
	                     measure_info(record_text(record, TEXT_MEASURE)),
	                     status_from_name(record_text(record, TEXT_STATUS)),
	                     record->is_withheld != 0,
	                     run,
	                     record_text(record, TEXT_SUBJECT),
	                     record_text(record, TEXT_DETAIL)};
	numbers->value = finding->is_withheld ? NAN : finite_or_nan(numbers->value);
	numbers->interval = finding->is_withheld ? (Range){NAN, NAN} : finite_range(numbers->interval);
	numbers->allowed = finite_range(numbers->allowed);
}

static int
compare_series(const Finding *a, const Finding *b)
{
	int order = a->measure.order - b->measure.order;

	work_check_interrupts();
	if (order == 0)
		order = strcmp(a->measure.name, b->measure.name);
	/* Shorter first: everyone before groups, attributes before intersections, 9 before 10. */
	if (order == 0)
		order = (int) strlen(a->subject_text) - (int) strlen(b->subject_text);
	return order ? order : strcmp(a->subject_text, b->subject_text);
}

static int
compare_findings(const ListCell *left, const ListCell *right)
{
	const Finding *a = lfirst(left);
	const Finding *b = lfirst(right);
	int order = compare_series(a, b);

	if (order == 0)
		order = a->run - b->run;

	/* Only edited rows get this far. Their order must still not depend on that of the input. */
	if (order == 0)
		order =
		    memcmp((const void *) &a->numbers, (const void *) &b->numbers, sizeof(FindingNumbers));
	if (order == 0)
		order = (int) a->status - (int) b->status;
	return order ? order : strcmp(a->detail_text, b->detail_text);
}

static int
compare_worst_first(const ListCell *left, const ListCell *right)
{
	int order =
	    (int) ((Finding *) lfirst(right))->status - (int) ((Finding *) lfirst(left))->status;

	return order ? order : compare_findings(left, right);
}

static bool
is_listed(const Finding *finding)
{
	/* A stratum that is too small to judge has a limit but no status. */
	if (finding->status == STATUS_NONE && field_get(finding->subject, "stratum"))
		return isnan(finding->numbers.allowed.low) && isnan(finding->numbers.allowed.high) &&
		       !finding->measure.is_per_group;
	return !finding->measure.is_per_group || finding->status > STATUS_PASS;
}

static void
add_to_latest(ReportView *report, Finding *finding)
{
	finding->subject = field_parse(finding->subject_text);
	if (is_listed(finding))
	{
		finding->detail = field_parse(finding->detail_text);
		report->headlines = lappend(report->headlines, finding);
	}

	/* With strata, no finding's own count covers everyone. */
	double all_people = field_number(finding->detail, "all_people");

	report->latest = lappend(report->latest, finding);
	/* A subgroup may span many periods. */
	if (finding->measure.chart != CHART_SUBGROUPS)
		report->people = Max(report->people, finding->numbers.people);
	if (all_people > (double) report->people && all_people < (double) PG_INT64_MAX)
		report->people = (int64) all_people;
	report->skipped = Max(report->skipped, finding->numbers.skipped);
}

static bool
is_same_run(const Record *a, const Record *b)
{
	return a->period == b->period && a->numbers.run_at == b->numbers.run_at;
}

/* Empty for a record that does not say. */
static char *
period_length(const Record *record)
{
	MemoryContext caller = begin_scratch();
	const char *length =
	    field_text(field_get(field_parse(record_text(record, TEXT_AUDITED)), "period"));

	return end_scratch(caller, length, strlen(length) + 1);
}

static int
run_end(const Record **records, int first, int count)
{
	int end = first;

	while (end < count && is_same_run(records[first], records[end]))
		end++;
	return end;
}

/* What a run divides time into: nothing, or periods of some length. */
static const char *
run_calendar(const Record **records, int first, int end)
{
	const Record *chosen = records[first];

	if (chosen->period == UNKNOWN_TIME)
		return "none";
	for (int i = first; i < end; i++)
		if (strcmp(record_text(records[i], TEXT_AUDITED), record_text(chosen, TEXT_AUDITED)) > 0)
			chosen = records[i];
	return period_length(chosen);
}

/* Runs under another calendar than the newest one's would pass for later periods, so they go. */
static int
keep_newest_calendar(const Record **records, int count)
{
	const char *newest = NULL;
	TimestampTz newest_run = UNKNOWN_TIME;
	int kept = 0;

	for (int first = 0, end; first < count; first = end)
	{
		end = run_end(records, first, count);
		if (records[first]->numbers.run_at < newest_run)
			continue;
		newest_run = records[first]->numbers.run_at;
		newest = run_calendar(records, first, end);
	}
	for (int first = 0, end; first < count && newest; first = end)
	{
		end = run_end(records, first, count);
		if (strcmp(run_calendar(records, first, end), newest) != 0)
			continue;
		memmove(records + kept, records + first, (end - first) * sizeof(Record *));
		kept += end - first;
	}
	return kept;
}

/* Only edited rows disagree. The choice must still not depend on their order. */
static void
keep_greatest(const char **kept, const char *text)
{
	if (!*kept || strcmp(text, *kept) > 0)
		*kept = text;
}

static void
add_to_run(Run *run, const Finding *finding, const Record *record)
{
	run->counts[finding->status]++;
	run->had_failed |= record->had_failed != 0;
	run->worst = Max(run->worst, finding->status);
	if (finding->measure.section == SECTION_COUNT || record_text(record, TEXT_AUDITED)[0] == '\0')
		return;
	keep_greatest(&run->audited[finding->measure.section], record_text(record, TEXT_AUDITED));
	keep_greatest(&run->about, record_text(record, TEXT_ABOUT));
}

static ReportView *
view_report(const Record **records, int count)
{
	ReportView *report = WORK_ALLOC(ReportView, 1);
	Finding *findings = WORK_ALLOC(Finding, count);
	Run *run = NULL;

	*report = (ReportView){record_text(records[0], TEXT_REPORT), .people = UNKNOWN_COUNT};
	count = keep_newest_calendar(records, count);
	for (int i = 0; i < count; i++)
	{
		Finding *finding = &findings[i];

		work_check_interrupts();
		if (!run || !is_same_run(records[i - 1], records[i]))
		{
			run = WORK_ALLOC(Run, 1);
			*run = (Run){records[i]->numbers.run_at, records[i]->period};
			report->runs = lappend(report->runs, run);
		}
		read_finding(finding, records[i], list_length(report->runs) - 1);
		add_to_run(run, finding, records[i]);
		if (!finding->measure.is_per_group)
			report->history = lappend(report->history, finding);
		if (is_same_run(records[i], records[count - 1]))
			add_to_latest(report, finding);
	}

	for (int i = 0; run && i < SECTION_COUNT; i++)
		if (run->audited[i])
			report->audited = field_parse(run->audited[i]);
	report->about = run && run->about ? field_parse(run->about) : NULL;
	list_sort(report->latest, compare_findings);
	list_sort(report->history, compare_findings);
	list_sort(report->headlines, compare_worst_first);
	return report;
}

List *
report_views(const Collection *collection)
{
	int count;
	const Record **records = collection_records(collection, &count);
	List *reports = NIL;

	for (int first = 0, end = 0; first < count; first = end)
	{
		const char *name = record_text(records[first], TEXT_REPORT);

		while (end < count && strcmp(name, record_text(records[end], TEXT_REPORT)) == 0)
			end++;
		reports = lappend(reports, view_report(records + first, end - first));
	}
	return reports;
}

Range
report_limits(const ReportView *report, const char *measure)
{
	ListCell *cell;

	foreach (cell, report->headlines)
		if (strcmp(((Finding *) lfirst(cell))->measure.name, measure) == 0)
			return ((Finding *) lfirst(cell))->numbers.allowed;
	return (Range){NAN, NAN};
}

int
run_checks(const Run *run)
{
	int checks = 0;

	for (int status = STATUS_PASS; status < STATUS_COUNT; status++)
		checks += run->counts[status];
	return checks;
}

bool
report_is_ll144(const ReportView *report)
{
	const char *audited = report_last_run(report)->audited[SECTION_OF_group_fairness];

	return audited && field_get(field_parse(audited), "preset");
}

List *
report_series(const ReportView *report, const Finding *finding)
{
	List *series = NIL;
	int low = 0;
	int high = list_length(report->history);

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (compare_series(list_nth(report->history, middle), finding) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < list_length(report->history) &&
	       compare_series(list_nth(report->history, low), finding) == 0;
	     low++)
		series = lappend(series, list_nth(report->history, low));
	return series;
}

char *
run_date(const Run *run)
{
	return run->period == UNKNOWN_TIME ? format_date(run->run_at) : format_period(run->period);
}
