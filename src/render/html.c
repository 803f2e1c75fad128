/* The page's frame and verdict. */
#include "postgres.h"

#include "pg/text.h"
#include "render/html.h"
#include "render/html_parts.h"
#include "render/setup.h"

#define MAX_VERDICT_ITEMS 3

static const unsigned char page_css[] = {
#embed "page.css" suffix(, 0)
};

/* The page is UTF-8 in a UTF-8 database, and ASCII in any other. */
static void
add_escaped(StringInfo text, const char *name)
{
	const unsigned char *at =
	    (const unsigned char *) text_in_utf8(name, &(int){(int) strlen(name)});
	/* Bytes of no known encoding become replacement characters. */
	bool is_unreadable = string_encoding(name) == PG_SQL_ASCII;

	for (; *at; at += is_unreadable ? 1 : pg_utf_mblen(at))
		if (IS_HIGHBIT_SET(*at) && is_unreadable)
			appendStringInfoString(text, "&#65533;");
		else if (strchr("<>&\"'", *at) || (IS_HIGHBIT_SET(*at) && GetDatabaseEncoding() != PG_UTF8))
			appendStringInfo(text, "&#%u;", (unsigned) utf8_to_unicode(at));
		else
			appendBinaryStringInfo(text, (const char *) at, pg_utf_mblen(at));
}

/* A name in a right-to-left script must not reorder the numbers beside it. */
static void
add_isolated(StringInfo text, const char *name)
{
	appendStringInfoString(text, "<bdi>");
	add_escaped(text, name);
	appendStringInfoString(text, "</bdi>");
}

static void
open_verdict(Writer *page, Status worst)
{
	write_text(page, "<div class=\"verdict %s\"><p class=\"word\">", status_style(worst));
	html_icon(page, worst);
	write_text(page, "%s</p><p class=\"lead\">", verdict_word(worst));
}

static void
write_report_verdict(Writer *page, const ReportView *report)
{
	const Run *run = report_last_run(report);

	open_verdict(page, run->worst);
	write_story(page, report);
	write_text(page, "</p><ul>");
	for (int i = 0; i < Min(list_length(report->headlines), MAX_VERDICT_ITEMS); i++)
	{
		const Finding *finding = list_nth(report->headlines, i);

		if (finding->status != run->worst || finding->status <= STATUS_PASS)
			break;
		write_text(page, "<li><b>");
		write_title(page, finding);
		write_text(page, ".</b> ");
		write_gist(page, finding);
		if (finding->status != STATUS_NO_DATA)
		{
			write_text(page, " ");
			write_limit(page, finding);
		}
		write_text(page, "</li>");
	}
	write_text(page, "</ul></div>\n");
}

static void
html_setup(Writer *page, const ReportView *report)
{
	if (!report->audited)
		return;
	write_text(page, "<section class=\"whole\"><h2>What was audited</h2><dl>");
	write_setup(page, report);
	write_text(page, "</dl></section>\n");
}

static void
write_report(Writer *page, const ReportView *report)
{
	write_text(page, "<article><header><p class=\"kicker\">%s</p><h1>",
	           report_is_ll144(report) ? "Summary of a bias audit under New York City Local Law 144"
	                                   : "Fairness report");
	write_report_name(page, report);
	write_text(page, "</h1></header>\n");
	write_report_verdict(page, report);
	write_text(page, "<p class=\"aside\">");
	write_run(page, report);
	write_text(page, "</p>\n");
	html_trends(page, report);
	html_setup(page, report);
	html_findings(page, report);
	html_subgroups(page, report);
	html_cutoffs(page, report);
	html_rates(page, report);
	html_heat_map(page, report);
	html_distribution(page, report);
	write_text(page, "</article>\n");
}

static void
write_all_verdicts(Writer *page, List *reports)
{
	ListCell *cell;

	write_text(page, "<article><header><h1>Fairness reports</h1></header>");
	open_verdict(page, worst_of_reports(reports));
	write_overview(page, reports);
	write_text(page, "</p><ul>");
	foreach (cell, reports)
	{
		const Run *run = report_last_run(lfirst(cell));

		write_text(page, "<li><b>");
		write_report_name(page, lfirst(cell));
		write_text(page, ": %s.</b> ", verdict_word(run->worst));
		write_story(page, lfirst(cell));
		write_text(page, "</li>");
	}
	write_text(page, "</ul></div></article>\n");
}

static const char hatching[] =
    "<svg width=\"0\" height=\"0\" aria-hidden=\"true\" class=\"patterns\">"
    "<pattern id=\"hatch\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" "
    "patternTransform=\"rotate(45)\"><path d=\"M3 0v6\" stroke=\"#c9ced6\" "
    "stroke-width=\"1.5\"/></pattern></svg>\n";

static const char footer[] =
    "<footer><h2>How to read this report</h2>"
    "<p>Each figure comes with a confidence interval: the range in which it is likely to lie for "
    "other people like these. A check <b>passes</b> when the whole interval is within the limit, "
    "and <b>fails</b> when all of it is outside. When the interval crosses the limit the check is "
    "<b>inconclusive</b>, and more data may settle it. A limit of zero is judged on the count.</p>"
    "<p>Where periods are judged, evidence adds up from one to the next. A check then fails once "
    "they together show a breach, and passes again only when later ones show that it has ended.</p>"
    "<p>The limits were set by whoever runs this report. The figures describe the decisions; they "
    "do not say what caused a gap, or whether it is lawful. Made with envyfree.</p></footer>\n";

char *
html_of_reports(List *reports)
{
	Writer page = {.add_name = add_escaped, .fact_marks = {"\n<dt>", "<dd>"}};
	ListCell *cell;

	initStringInfo(&page.text);
	write_text(&page,
	           "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	           "<meta http-equiv=\"Content-Security-Policy\" "
	           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>%s: ",
	           verdict_word(worst_of_reports(reports)));
	if (list_length(reports) > 1)
		write_text(&page, "fairness reports");
	else
		write_report_name(&page, linitial(reports));
	write_text(&page, "</title>\n<style>\n%s</style></head>\n<body><main>\n%s", page_css, hatching);

	page.add_name = add_isolated;
	if (list_length(reports) > 1)
		write_all_verdicts(&page, reports);
	foreach (cell, reports)
		write_report(&page, lfirst(cell));
	write_text(&page, "%s</main></body></html>\n", footer);
	return page.text.data;
}
