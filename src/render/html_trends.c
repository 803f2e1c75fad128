/* A history: the verdict of every run, and a chart for each finding of the last one. */
#include "postgres.h"

#include "core/base/work.h"
#include "render/html_parts.h"
#include "render/setup.h"

#define MAX_SHOWN_TRENDS 36
#define MAX_GROUP_TRENDS 3

static void
draw_series(Plot *plot, List *series, const Finding *latest)
{
	Writer *page = plot->page;
	double *values = plot_values(plot);
	double *lows = plot_values(plot);
	double *highs = plot_values(plot);
	double *limits[] = {plot_values(plot), plot_values(plot)};
	Range range = {NAN, NAN};
	ListCell *cell;

	foreach (cell, series)
	{
		const Finding *finding = lfirst(cell);
		const FindingNumbers *numbers = &finding->numbers;

		axis_include(&range, numbers);
		values[finding->run] = numbers->value;
		lows[finding->run] =
		    numbers->interval.low <= numbers->interval.high ? numbers->interval.low : NAN;
		highs[finding->run] = numbers->interval.high;
		limits[0][finding->run] = numbers->allowed.low;
		limits[1][finding->run] = numbers->allowed.high;
	}
	write_text(page, "<figure><figcaption>");
	html_icon(page, latest->status);
	write_text(page, "<span>");
	write_title(page, latest);
	write_text(
	    page, "</span><b>%s</b></figcaption>",
	    isnan(latest->numbers.value)
	        ? ""
	        : format_against(latest->numbers.value, latest->measure.unit, latest->numbers.allowed));
	plot_open(plot, range, latest->measure.unit);
	plot_band(plot, lows, highs);
	plot_line(plot, values, "course");
	plot_line(plot, limits[0], "limit");
	plot_line(plot, limits[1], "limit");
	plot_dots(plot, values, "course");
	plot_close(plot);
	write_text(page, "</figure>\n");
}

/* A column for each run, or for each stretch of many with one verdict: the worse, the taller. */
static void
draw_verdicts(const Plot *plot)
{
	static const struct
	{
		int height;
		const char *style;
	} columns[] = {[STATUS_NONE] = {2, "none"},          [STATUS_PASS] = {6, "pass"},
	               [STATUS_INCONCLUSIVE] = {14, "open"}, [STATUS_UNKNOWN] = {14, "open"},
	               [STATUS_NO_DATA] = {26, "none"},      [STATUS_FAIL] = {26, "fail"}};
	List *runs = plot->report->runs;
	double width = fmin(2, fmax(0.3, 80.0 / list_length(runs)));
	bool is_crowded = width * list_length(runs) > 100;
	ListCell *cell;

	write_text(plot->page, "<div class=\"plot strip\"><div class=\"scale\"></div><svg "
	                       "class=\"runs\" aria-hidden=\"true\">");
	for (int first = plot->first, last; first < list_length(runs); first = last + 1)
	{
		Status worst = ((Run *) list_nth(runs, first))->worst;

		work_check_interrupts();
		for (last = first; is_crowded && last + 1 < list_length(runs) &&
		                   ((Run *) list_nth(runs, last + 1))->worst == worst;)
			last++;
		write_text(plot->page,
		           "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\"/>",
		           columns[worst].style, plot->x[first] * (1 - width / 100),
		           width + (plot->x[last] - plot->x[first]) * (1 - width / 100),
		           44 - columns[worst].height, columns[worst].height);
	}
	foreach (cell, plot->changes)
		write_text(plot->page,
		           "<text class=\"strong\" x=\"%.2f%%\" y=\"12\" text-anchor=\"middle\">%c</text>",
		           fmax(0, plot->x[((SetupChange *) lfirst(cell))->run]),
		           'A' + foreach_current_index(cell));
	write_text(plot->page, "</svg><div></div>");
	plot_ends(plot);
	write_text(plot->page,
	           "</div><p class=\"aside\">Each verdict. Tall: failed, or in grey too little data. "
	           "Medium: inconclusive. Short: passed.</p>\n");
}

static void
write_changes(const Plot *plot)
{
	ListCell *cell;

	foreach (cell, plot->changes)
	{
		const SetupChange *change = lfirst(cell);

		write_text(plot->page, "<p class=\"changed\"><b>%c</b> %s.",
		           'A' + foreach_current_index(cell), run_date(change->after));
		write_change(plot->page, change);
		write_text(plot->page, "</p>\n");
	}
}

/* Ratios and differences of the same rates would have the same lines. Returns those drawn. */
static List *
draw_group_trends(Plot *plot)
{
	List *drawn = NIL;
	ListCell *cell;

	foreach (cell, plot->report->headlines)
	{
		Finding *latest = lfirst(cell);
		bool is_new = latest->measure.section == SECTION_OF_group_fairness &&
		              !field_get(latest->subject, "stratum");

		for (int i = 0; i < list_length(drawn); i++)
		{
			const Finding *other = list_nth(drawn, i);

			is_new &= strcmp(latest->subject_text, other->subject_text) != 0 ||
			          strcmp(field_text(field_get(latest->detail, "metric")),
			                 field_text(field_get(other->detail, "metric"))) != 0;
		}
		if (is_new && list_length(drawn) < MAX_GROUP_TRENDS && html_group_trend(plot, latest))
			drawn = lappend(drawn, latest);
	}
	return drawn;
}

/* A single period's gap is mostly noise, so where its groups have lines, those stand for it. */
static void
draw_checks(Plot *plot, List *with_lines)
{
	List *checks = NIL;
	ListCell *cell;

	foreach (cell, plot->report->headlines)
		if (!((Finding *) lfirst(cell))->measure.is_per_group &&
		    !(report_has_periods(plot->report) && list_member_ptr(with_lines, lfirst(cell))))
			checks = lappend(checks, lfirst(cell));
	if (checks == NIL)
		return;
	write_text(
	    plot->page,
	    "<p class=\"caption\">Checks <span class=\"aside\">Lines are the measured values, bands "
	    "their intervals, and dashes the limits.</span></p><div class=\"trends\">\n");
	for (int i = 0; i < Min(list_length(checks), MAX_SHOWN_TRENDS); i++)
		draw_series(plot, report_series(plot->report, list_nth(checks, i)), list_nth(checks, i));
	write_text(plot->page, "</div>");
	if (list_length(checks) > MAX_SHOWN_TRENDS)
		write_text(plot->page,
		           "<p class=\"aside\">%s more are not shown. None has a worse status.</p>",
		           format_count(list_length(checks) - MAX_SHOWN_TRENDS));
}

void
html_trends(Writer *page, const ReportView *report)
{
	Plot plot;

	if (!plot_begin(&plot, page, report))
		return;
	write_text(page, "<section><h2>Over time</h2><p>");
	write_record(page, report);
	write_text(page, "</p>\n");
	draw_verdicts(&plot);
	write_changes(&plot);
	draw_checks(&plot, draw_group_trends(&plot));
	write_text(page, "</section>\n");
}
