#include "postgres.h"

#include <math.h>

#include "render/wording.h"
#include "report/fields.h"
#include "report/format.h"

#define PLURAL(count, one, more) ((count) == 1 ? (one) : (more))

const char *
status_word(Status status)
{
	static const char *const words[] = {[STATUS_NONE] = "No limit",
	                                    [STATUS_PASS] = "Pass",
	                                    [STATUS_INCONCLUSIVE] = "Inconclusive",
	                                    [STATUS_UNKNOWN] = "Unknown",
	                                    [STATUS_NO_DATA] = "No data",
	                                    [STATUS_FAIL] = "Fail"};

	return words[status];
}

const char *
verdict_word(Status worst)
{
	static const char *const words[] = {
	    [STATUS_NONE] = "Not judged",           [STATUS_PASS] = "Passed",
	    [STATUS_INCONCLUSIVE] = "Inconclusive", [STATUS_UNKNOWN] = "Inconclusive",
	    [STATUS_NO_DATA] = "Not enough data",   [STATUS_FAIL] = "Failed"};

	return words[worst];
}

static void
write_part(Writer *writer, const JsonbValue *subject, const char *key, const char *before)
{
	const JsonbValue *part = field_get(subject, key);

	if (part)
	{
		write_text(writer, "%s", before);
		write_group(writer, part, true);
	}
}

void
write_scope(Writer *writer, const JsonbValue *subject)
{
	write_part(writer, subject, "stratum", " within ");
	if (field_get(subject, "pooled"))
		write_text(writer, " over all strata");
	write_part(writer, subject, "class", " for class ");
}

void
write_title(Writer *writer, const Finding *finding)
{
	const JsonbValue *subject = finding->subject;
	const JsonbValue *attributes = field_get(subject, "attributes");

	if (!finding->measure.title)
	{
		write_name(writer, finding->measure.name);
		if (subject && strcmp(finding->subject_text, "{}") != 0)
		{
			write_text(writer, " for ");
			write_group(writer, subject, true);
		}
		return;
	}
	write_text(writer, "%s%s", finding->measure.title,
	           finding->measure.unit == UNIT_POINTS ? " gap" : "");
	if (field_length(attributes) > 0)
		write_text(writer, " %s ",
		           finding->measure.preposition ? finding->measure.preposition : "by");
	write_names(writer, attributes, " and ");
	write_part(writer, subject, "group", " among ");
	write_part(writer, subject, "envier", ": ");
	write_part(writer, subject, "envied", " towards ");
	write_scope(writer, subject);
}

static void
write_measurement(Writer *writer, const Finding *finding)
{
	const FindingNumbers *numbers = &finding->numbers;
	const char *value = format_against(numbers->value, finding->measure.unit, numbers->allowed);

	if (finding->measure.describe)
		finding->measure.describe(writer, finding, value);
	else
		write_text(writer, "The value is %s.", value);
}

/* One period can look fine by chance, so a failure is told by all that it rests on. */
static void
write_breach(Writer *writer, const Finding *finding, const JsonbValue *breach)
{
	write_text(writer, "Since %s it has been %s",
	           format_period(parse_period(field_text(field_get(breach, "since")))),
	           format_against(field_number(breach, "value"), finding->measure.unit,
	                          finding->numbers.allowed));
	if (field_get(breach, "lowest") && field_get(breach, "highest"))
	{
		write_text(writer, ", for ");
		write_group(writer, field_get(breach, "lowest"), false);
		write_text(writer, " against ");
		write_group(writer, field_get(breach, "highest"), false);
	}
	write_text(writer, ".");
}

static void
write_own_figures(Writer *writer, const Finding *finding)
{
	const JsonbValue *note = field_get(finding->detail, "note");

	if (finding->status == STATUS_NO_DATA)
		write_text(writer, "There is too little data to judge%s", note ? ": " : ".");
	else if (finding->is_withheld)
		write_text(writer, "The figure is withheld, since it is of fewer than %d people.",
		           MIN_SHOWN_PEOPLE);
	else if (isnan(finding->numbers.value))
		write_text(writer, "This could not be measured.");
	else
		write_measurement(writer, finding);
	if (note)
	{
		write_text(writer, "%s", finding->status == STATUS_NO_DATA ? "" : " Note: ");
		write_name(writer, field_text(note));
		write_text(writer, ".");
	}
}

void
write_gist(Writer *writer, const Finding *finding)
{
	const JsonbValue *breach = field_get(finding->detail, "breach");

	if (breach)
		write_breach(writer, finding, breach);
	else
		write_own_figures(writer, finding);
}

void
write_meaning(Writer *writer, const Finding *finding)
{
	write_gist(writer, finding);
	if (!field_get(finding->detail, "breach"))
		return;
	write_text(writer, " In the latest period, ");

	int start = writer->text.len;

	write_own_figures(writer, finding);
	writer->text.data[start] = (char) pg_ascii_tolower((unsigned char) writer->text.data[start]);
}

void
write_limit(Writer *writer, const Finding *finding)
{
	Range allowed = finding->numbers.allowed;
	Unit unit = finding->measure.unit;

	if (isnan(allowed.low) && isnan(allowed.high))
		write_text(writer, "No limit is set.");
	else if (isnan(allowed.high))
		write_text(writer, "The lowest allowed is %s.", format_limit(allowed.low, unit));
	else if (isnan(allowed.low))
		write_text(writer, "The most allowed is %s.", format_limit(allowed.high, unit));
	else
		write_text(writer, "The range allowed is %s to %s.", format_limit(allowed.low, unit),
		           format_limit(allowed.high, unit));
}

char *
interval_words(const Finding *finding)
{
	const FindingNumbers *numbers = &finding->numbers;
	double confidence = field_number(finding->detail, "confidence");

	if (isnan(numbers->interval.low) || isnan(numbers->interval.high))
		return NULL;

	const char *low =
	    format_against(numbers->interval.low, finding->measure.unit, numbers->allowed);

	/* Without the first end's word: "1.5 to 4.0 points". */
	return psprintf(
	    "%s interval %.*s to %s",
	    confidence > 0 && confidence < 1 ? format_limit(confidence, UNIT_SHARE) : "confidence",
	    (int) strcspn(low, " "), low,
	    format_against(numbers->interval.high, finding->measure.unit, numbers->allowed));
}

static void
write_verdict(Writer *writer, const Run *run)
{
	static const char *const phrases[][2] = {
	    [STATUS_PASS] = {"is within its limit", "are within their limits"},
	    [STATUS_INCONCLUSIVE] = {"cannot be decided on this data",
	                             "cannot be decided on this data"},
	    [STATUS_UNKNOWN] = {"has an unknown status", "have an unknown status"},
	    [STATUS_NO_DATA] = {"has too little data", "have too little data"},
	    [STATUS_FAIL] = {"is outside its limit", "are outside their limits"}};
	int checks = run_checks(run);

	if (checks == 0)
		write_text(writer, "No limits are set, so this report measures without judging.");
	for (int status = run->worst; status > STATUS_NONE; status--)
	{
		int count = run->counts[status];

		if (count == 0)
			continue;
		if (count == checks)
			write_text(writer, "%s",
			           PLURAL(checks, "The one check",
			                  checks == 2 ? "Both checks"
			                              : psprintf("All %s checks", format_count(checks))));
		else if (status == (int) run->worst)
			write_text(writer, "%s of %s checks", format_count(count), format_count(checks));
		else
			write_text(writer, " %s", format_count(count));
		write_text(writer, " %s.", phrases[status][count > 1]);
	}
}

/* The first of the last runs that all have the same verdict. */
static const Run *
verdict_since(const ReportView *report)
{
	int first = list_length(report->runs) - 1;

	while (first > 0 &&
	       ((Run *) list_nth(report->runs, first - 1))->worst == report_last_run(report)->worst)
		first--;
	return list_nth(report->runs, first);
}

/* A gap in the data does not end a failure, and a monitor knows when its evidence began. */
static char *
failing_since(const ReportView *report, const Finding *latest)
{
	List *series = report_series(report, latest);
	Timestamp began =
	    parse_period(field_text(field_get(field_get(latest->detail, "breach"), "since")));
	const Run *first = report_last_run(report);

	for (int i = list_length(series) - 1; i >= 0; i--)
	{
		const Finding *finding = list_nth(series, i);

		if (finding->status == STATUS_FAIL)
			first = list_nth(report->runs, finding->run);
		else if (finding->status != STATUS_NO_DATA)
			break;
	}
	return began != UNKNOWN_TIME && began < first->period ? format_period(began) : run_date(first);
}

/* NULL unless the last run with enough data failed. */
static const Run *
unresolved_failure(const ReportView *report)
{
	for (int i = list_length(report->runs) - 1; i >= 0; i--)
	{
		const Run *run = list_nth(report->runs, i);

		if (run->worst != STATUS_NO_DATA)
			return run->worst == STATUS_FAIL ? run : NULL;
	}
	return NULL;
}

void
write_story(Writer *writer, const ReportView *report)
{
	static const char *const phrases[STATUS_COUNT] = {[STATUS_PASS] = "Within the limits",
	                                                  [STATUS_INCONCLUSIVE] = "Undecided",
	                                                  [STATUS_NO_DATA] = "Too little data"};
	const Run *run = report_last_run(report);
	const Finding *worst = report->headlines ? linitial(report->headlines) : NULL;

	if (list_length(report->runs) > 1 && phrases[run->worst])
		write_text(writer, "%s since %s. ", phrases[run->worst], run_date(verdict_since(report)));
	else if (list_length(report->runs) > 1 && worst && worst->status == STATUS_FAIL &&
	         !worst->measure.is_per_group)
	{
		write_title(writer, worst);
		write_text(writer, " has been %s the limit since %s. ",
		           isnan(worst->numbers.allowed.low) ? "above" : "below",
		           failing_since(report, worst));
	}
	if (run->worst == STATUS_NO_DATA && unresolved_failure(report))
		write_text(writer, "When last judged, on %s, it failed. ",
		           run_date(unresolved_failure(report)));
	write_verdict(writer, run);
}

void
write_run(Writer *writer, const ReportView *report)
{
	write_text(writer, "Run on %s", format_time(report_last_run(report)->run_at));
	if (report_has_periods(report))
		write_text(writer, ", for the period from %s", run_date(report_last_run(report)));
	if (report->people >= 0)
		write_text(writer, ", over %s", format_amount(report->people, "person", "people"));
	write_text(writer, ".");
	if (report->skipped > 0)
		write_text(writer, " Missing values kept %s out of one or more figures.",
		           format_amount(report->skipped, "row", "rows"));
}

void
write_record(Writer *writer, const ReportView *report)
{
	static const char *const phrases[] = {
	    [STATUS_NONE] = "had no limits",          [STATUS_PASS] = "passed",
	    [STATUS_INCONCLUSIVE] = "inconclusive",   [STATUS_UNKNOWN] = "of unknown status",
	    [STATUS_NO_DATA] = "had too little data", [STATUS_FAIL] = "failed"};
	int counts[STATUS_COUNT] = {};
	int restated = 0;
	const char *joint = ":";
	ListCell *cell;

	foreach (cell, report->runs)
	{
		counts[((Run *) lfirst(cell))->worst]++;
		restated += ((Run *) lfirst(cell))->had_failed;
	}
	write_text(writer, "%s %s since %s", format_count(list_length(report->runs)),
	           report_has_periods(report) ? "periods" : "runs", run_date(linitial(report->runs)));
	for (int status = STATUS_FAIL; status >= STATUS_NONE; status--)
		if (counts[status] > 0)
		{
			write_text(writer, "%s %s %s", joint, format_count(counts[status]), phrases[status]);
			joint = ",";
		}
	write_text(writer, ".");
	if (restated > 0)
		write_text(writer, " %s of them had failed before the source changed.",
		           format_count(restated));
}

Status
worst_of_reports(List *reports)
{
	Status worst = STATUS_NONE;
	ListCell *cell;

	foreach (cell, reports)
		worst = Max(worst, report_last_run(lfirst(cell))->worst);
	return worst;
}

void
write_overview(Writer *writer, List *reports)
{
	Status worst = worst_of_reports(reports);
	int count = 0;
	ListCell *cell;

	foreach (cell, reports)
		count += report_last_run(lfirst(cell))->worst == worst;
	write_text(writer, "That is the latest verdict of %s of %s reports.", format_count(count),
	           format_count(list_length(reports)));
}

void
write_report_name(Writer *writer, const ReportView *report)
{
	if (report->name[0] == '\0')
		write_text(writer, "Unnamed report");
	else
		write_name(writer, report->name);
}
