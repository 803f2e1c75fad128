/* Each finding, with its interval drawn against its limit. */
#include "postgres.h"

#include "render/html_parts.h"

#define MAX_SHOWN_FINDINGS 100

static void
draw_limit(Writer *page, double limit, double beyond, Range axis)
{
	if (isnan(limit))
		return;

	double at = axis_position(limit, axis);

	write_text(page,
	           "<rect class=\"beyond\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"3\" height=\"22\"/>"
	           "<line class=\"limit\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"0\" y2=\"28\"/>",
	           fmin(at, beyond), fabs(beyond - at), at, at);
}

static void
draw_gauge(Writer *page, const Finding *finding)
{
	const FindingNumbers *numbers = &finding->numbers;
	Unit unit = finding->measure.unit;
	Range axis = {0, unit == UNIT_RATIO ? 1 : 0};
	double limit = isnan(numbers->allowed.low) ? numbers->allowed.high : numbers->allowed.low;

	axis_include(&axis, numbers);
	axis = axis_round(axis, unit);
	write_text(page, "<svg class=\"gauge\" height=\"42\" aria-hidden=\"true\">"
	                 "<rect class=\"track\" width=\"100%%\" y=\"3\" height=\"22\"/>");
	draw_limit(page, numbers->allowed.low, 0, axis);
	draw_limit(page, numbers->allowed.high, 100, axis);
	if (!isnan(numbers->interval.low) && !isnan(numbers->interval.high))
		write_text(page,
		           "<line class=\"interval\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"14\" y2=\"14\"/>",
		           axis_position(numbers->interval.low, axis),
		           axis_position(numbers->interval.high, axis));
	write_text(page, "<circle class=\"dot\" cx=\"%.2f%%\" cy=\"14\" r=\"4.5\"/>",
	           axis_position(numbers->value, axis));

	/* The limit's label takes the place of an end's that it would cover. */
	double at = isnan(limit) ? 50 : axis_position(limit, axis);

	if (!isnan(limit))
		write_text(
		    page, "<text class=\"strong\" x=\"%.2f%%\" y=\"40\" text-anchor=\"%s\">limit %s</text>",
		    at, label_anchor(at), format_limit(limit, unit));
	if (at > (unit == UNIT_POINTS ? 48 : 30))
		write_text(page, "<text y=\"40\">%s</text>", format_limit(axis.low, unit));
	if (at < (unit == UNIT_RATIO ? 84 : unit == UNIT_POINTS ? 60 : 72))
		write_text(page, "<text x=\"100%%\" y=\"40\" text-anchor=\"end\">%s</text>",
		           format_limit(axis.high, unit));
	write_text(page, "</svg>");
}

static void
write_finding(Writer *page, const Finding *finding)
{
	const FindingNumbers *numbers = &finding->numbers;
	const char *interval = interval_words(finding);

	write_text(page, "<div class=\"finding\"><div>");
	html_badge(page, finding->status);
	write_text(page, "</div><div><h3>");
	write_title(page, finding);
	write_text(page, "</h3><p class=\"aside\">%s</p><p class=\"meaning\">",
	           finding->measure.question ? finding->measure.question : "");
	write_meaning(page, finding);
	write_text(page, "</p></div><div>");
	if (!isnan(numbers->value))
	{
		write_text(page, "<p class=\"figure\"><b>%s</b> <span>%s</span></p>",
		           format_against(numbers->value, finding->measure.unit, numbers->allowed),
		           interval ? interval : "");
		draw_gauge(page, finding);
	}
	write_text(page, "<p class=\"%s\">", isnan(numbers->value) ? "aside" : "spoken");
	write_limit(page, finding);
	write_text(page, "</p></div></div>\n");
}

void
html_findings(Writer *page, const ReportView *report)
{
	int count = list_length(report->headlines);

	if (count == 0)
		return;
	write_text(page,
	           "<section><h2>Findings</h2><p class=\"aside\">Worst first. The dot is the "
	           "measured value%s, the bar its interval, and the hatched area is outside the "
	           "limit.</p>\n",
	           report_has_periods(report) ? " in the latest period" : "");
	for (int i = 0; i < Min(count, MAX_SHOWN_FINDINGS); i++)
		write_finding(page, list_nth(report->headlines, i));
	if (count > MAX_SHOWN_FINDINGS)
		write_text(page, "<p class=\"aside\">%s more are not shown. None has a worse status.</p>",
		           format_count(count - MAX_SHOWN_FINDINGS));
	write_text(page, "</section>\n");
}
