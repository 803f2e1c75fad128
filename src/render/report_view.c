#include "postgres.h"

#include <math.h>

#include "core/base/work.h"
#include "render/report_view.h"
#include "report/fields.h"
#include "report/sections.h"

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
read_finding(Finding *finding, const Record *record)
{
	FindingNumbers *numbers = &finding->numbers;

	*finding = (Finding){record->numbers, measure_info(record_text(record, TEXT_MEASURE)),
	                     status_from_name(record_text(record, TEXT_STATUS)),
	                     record_text(record, TEXT_SUBJECT), record_text(record, TEXT_DETAIL)};
	numbers->value = finite_or_nan(numbers->value);
	numbers->interval = finite_range(numbers->interval);
	numbers->allowed = finite_range(numbers->allowed);
}

int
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
		order = (a->numbers.run_at > b->numbers.run_at) - (a->numbers.run_at < b->numbers.run_at);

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

static void
add_to_latest(ReportView *report, Finding *finding)
{
	finding->subject = field_parse(finding->subject_text);
	if (!finding->measure.is_per_group || finding->status > STATUS_PASS)
	{
		finding->detail = field_parse(finding->detail_text);
		report->headlines = lappend(report->headlines, finding);
	}

	/* With strata, no finding's own count covers everyone. */
	double all_people = field_number(finding->detail, "all_people");

	report->latest = lappend(report->latest, finding);
	report->people = Max(report->people, finding->numbers.people);
	if (all_people > (double) report->people && all_people < (double) PG_INT64_MAX)
		report->people = (int64) all_people;
	report->skipped = Max(report->skipped, finding->numbers.skipped);
}

static ReportView *
view_report(const Record **records, int count)
{
	ReportView *report = WORK_ALLOC(ReportView, 1);
	Finding *findings = WORK_ALLOC(Finding, count);
	Run *run = NULL;

	*report = (ReportView){record_text(records[0], TEXT_REPORT), .people = UNKNOWN_COUNT};
	for (int i = 0; i < count; i++)
	{
		Finding *finding = &findings[i];

		work_check_interrupts();
		read_finding(finding, records[i]);
		if (!run || run->run_at != finding->numbers.run_at)
		{
			run = WORK_ALLOC(Run, 1);
			run->run_at = finding->numbers.run_at;
			report->runs = lappend(report->runs, run);
		}
		run->counts[finding->status]++;
		run->worst = Max(run->worst, finding->status);
		if (!finding->measure.is_per_group)
			report->history = lappend(report->history, finding);
		if (run->run_at == records[count - 1]->numbers.run_at)
			add_to_latest(report, finding);
	}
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
