/* A history: the verdict of every run, and a small chart for each finding of the last one. */
#include "postgres.h"

#include "core/base/work.h"
#include "render/html_parts.h"

#define MAX_SHOWN_TRENDS 36
#define MAX_MARKED_POINTS 31

/* The findings of one measure and subject, oldest first. */
typedef struct Series
{
	List *history;
	int first;
	int end;
	Range time;
	Range values;
} Series;

typedef enum Line
{
	LINE_VALUE,
	LINE_MIN_ALLOWED,
	LINE_MAX_ALLOWED
} Line;

static const FindingNumbers *
point(const Series *series, int position)
{
	work_check_interrupts();
	return &((Finding *) list_nth(series->history, position))->numbers;
}

static double
x_of(const Series *series, int position)
{
	return axis_position((double) point(series, position)->run_at, series->time);
}

static double
y_of(const Series *series, double value)
{
	return 100 - axis_position(value, series->values);
}

static double
line_value(const Series *series, int position, Line line)
{
	if (position < series->first || position >= series->end)
		return NAN;

	const FindingNumbers *numbers = point(series, position);

	return line == LINE_VALUE         ? numbers->value
	       : line == LINE_MIN_ALLOWED ? numbers->allowed.low
	                                  : numbers->allowed.high;
}

/* A run without the value leaves a break in the line. */
static void
draw_line(Writer *page, const Series *series, Line line, const char *style)
{
	write_text(page, "<path class=\"%s\" d=\"", style);
	for (int i = series->first; i < series->end; i++)
	{
		double value = line_value(series, i, line);
		double before = line_value(series, i - 1, line);

		if (!isnan(value) && !(value == before && value == line_value(series, i + 1, line)))
			write_text(page, isnan(before) ? "M%.1f %.1fh0" : "L%.1f %.1f", x_of(series, i),
			           y_of(series, value));
	}
	write_text(page, "\"/>");
}

static bool
has_interval(const Series *series, int position)
{
	return point(series, position)->interval.low <= point(series, position)->interval.high;
}

static void
draw_band(Writer *page, const Series *series)
{
	write_text(page, "<path class=\"band\" d=\"");
	for (int first = series->first, end; first < series->end; first = end + 1)
	{
		for (end = first; end < series->end && has_interval(series, end); end++)
			write_text(page, "%c%.1f %.1f", end == first ? 'M' : 'L', x_of(series, end),
			           y_of(series, point(series, end)->interval.high));
		for (int i = end - 1; i >= first; i--)
			write_text(page, "L%.1f %.1f", x_of(series, i),
			           y_of(series, point(series, i)->interval.low));
	}
	write_text(page, "\"/>");
}

static void
write_dates(Writer *page, Range time)
{
	write_text(page, "<p class=\"ends\"><span>%s</span><span>%s</span></p>",
	           format_date((TimestampTz) time.low), format_date((TimestampTz) time.high));
}

static void
draw_series(Writer *page, Series *series, const Finding *latest)
{
	Unit unit = latest->measure.unit;
	int marked = series->end - series->first > MAX_MARKED_POINTS ? series->end - 1 : series->first;

	series->values = (Range){NAN, NAN};
	for (int i = series->first; i < series->end; i++)
		axis_include(&series->values, point(series, i));
	series->values = axis_round(series->values, unit);

	write_text(page, "<figure><figcaption>");
	html_icon(page, latest->status);
	write_text(page, "<span>");
	write_title(page, latest);
	write_text(
	    page,
	    "</span><b>%s</b></figcaption><div class=\"plot\"><div class=\"scale\"><span>%s</span>"
	    "<span>%s</span></div><svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" "
	    "role=\"img\" aria-label=\"Trend\"><path class=\"grid\" d=\"M0 0H100M0 100H100\"/>",
	    format_against(latest->numbers.value, unit, latest->numbers.allowed),
	    format_limit(series->values.high, unit), format_limit(series->values.low, unit));
	draw_band(page, series);
	draw_line(page, series, LINE_VALUE, "course");
	draw_line(page, series, LINE_MIN_ALLOWED, "limit");
	draw_line(page, series, LINE_MAX_ALLOWED, "limit");

	write_text(page, "<path class=\"marks\" d=\"");
	for (int i = marked; i < series->end; i++)
		if (!isnan(point(series, i)->value))
			write_text(page, "M%.1f %.1fh0", x_of(series, i),
			           y_of(series, point(series, i)->value));
	write_text(page, "\"/></svg><div></div>");
	write_dates(page, series->time);
	write_text(page, "</div></figure>\n");
}

/* The first position in the history that does not sort before the finding's series. */
static int
find_series(List *history, const Finding *finding)
{
	int low = 0;
	int high = list_length(history);

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (compare_series(list_nth(history, middle), finding) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A column for each run: the worse its verdict, the taller. */
static void
draw_verdicts(Writer *page, List *runs, Range time)
{
	static const struct
	{
		int height;
		const char *style;
	} columns[] = {[STATUS_NONE] = {2, "none"},          [STATUS_PASS] = {6, "pass"},
	               [STATUS_INCONCLUSIVE] = {16, "open"}, [STATUS_UNKNOWN] = {16, "open"},
	               [STATUS_NO_DATA] = {32, "fail"},      [STATUS_FAIL] = {32, "fail"}};
	double width = fmin(2, fmax(0.3, 80.0 / list_length(runs)));
	ListCell *cell;

	write_text(page, "<figure><figcaption>Verdict of each run</figcaption>"
	                 "<svg height=\"32\" class=\"runs\" aria-hidden=\"true\">");
	foreach (cell, runs)
	{
		const Run *run = lfirst(cell);

		work_check_interrupts();
		if (IS_VALID_TIMESTAMP(run->run_at))
			write_text(page,
			           "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\"/>",
			           columns[run->worst].style,
			           axis_position((double) run->run_at, time) * (1 - width / 100), width,
			           32 - columns[run->worst].height, columns[run->worst].height);
	}
	write_text(page, "</svg>");
	write_dates(page, time);
	write_text(page, "<p class=\"aside\">Tall: failed or too little data. Medium: inconclusive. "
	                 "Short: passed. Below, lines are the measured values, bands their intervals, "
	                 "and dashes the limits.</p></figure>\n");
}

void
html_trends(Writer *page, const ReportView *report)
{
	List *history = report->history;
	Range time = {NAN, NAN};
	int trends = 0;
	ListCell *cell;

	foreach (cell, report->runs)
		if (IS_VALID_TIMESTAMP(((Run *) lfirst(cell))->run_at))
		{
			time.high = (double) ((Run *) lfirst(cell))->run_at;
			time.low = fmin(time.low, time.high);
		}
	if (!(time.low < time.high))
		return;

	write_text(page, "<section><h2>Over time</h2><p>");
	write_record(page, report);
	write_text(page, "</p>\n");
	draw_verdicts(page, report->runs, time);
	write_text(page, "<div class=\"trends\">\n");
	foreach (cell, report->headlines)
	{
		const Finding *latest = lfirst(cell);
		Series series = {history, find_series(history, latest), .time = time};

		if (series.first == list_length(history) ||
		    compare_series(list_nth(history, series.first), latest) != 0 ||
		    ++trends > MAX_SHOWN_TRENDS)
			continue;
		for (series.end = series.first; series.end < list_length(history) &&
		                                compare_series(list_nth(history, series.end), latest) == 0;)
			series.end++;
		while (series.first < series.end &&
		       (double) point(&series, series.first)->run_at < time.low)
			series.first++;
		draw_series(page, &series, latest);
	}
	write_text(page, "</div>");
	if (trends > MAX_SHOWN_TRENDS)
		write_text(page, "<p class=\"aside\">%s more are not shown. None has a worse status.</p>",
		           format_count(trends - MAX_SHOWN_TRENDS));
	write_text(page, "</section>\n");
}
