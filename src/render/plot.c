#include "postgres.h"

#include "core/base/work.h"
#include "render/plot.h"
#include "render/setup.h"

#define MAX_DOTS 31
#define MAX_MARKED_CHANGES 8

/* A chart is some hundred pixels wide, so a finer step would add only bytes. */
#define MIN_STEP 0.25

/* Periods are evenly spaced, so that one stray date cannot squeeze the rest into a corner. */
static double
time_of(const ReportView *report, int position)
{
	TimestampTz run_at = ((Run *) list_nth(report->runs, position))->run_at;

	return report_has_periods(report)   ? position
	       : IS_VALID_TIMESTAMP(run_at) ? (double) run_at
	                                    : NAN;
}

double *
plot_values(const Plot *plot)
{
	double *values = WORK_ALLOC(double, plot->count);

	for (int i = 0; i < plot->count; i++)
		values[i] = NAN;
	return values;
}

bool
plot_begin(Plot *plot, Writer *page, const ReportView *report)
{
	*plot =
	    (Plot){page, report, .changes = setup_changes(report), .count = list_length(report->runs)};
	while (plot->first < plot->count - 1 && isnan(time_of(report, plot->first)))
		plot->first++;

	Range time = {time_of(report, plot->first), time_of(report, plot->count - 1)};

	plot->changes = list_copy_tail(plot->changes, list_length(plot->changes) - MAX_MARKED_CHANGES);
	plot->x = plot_values(plot);
	for (int i = plot->first; i < plot->count; i++)
		plot->x[i] = axis_position(time_of(report, i), time);
	plot->ends[0] = run_date(list_nth(report->runs, plot->first));
	plot->ends[1] = run_date(report_last_run(report));
	return time.low < time.high;
}

void
plot_open(Plot *plot, Range values, Unit unit)
{
	plot->values = axis_round(values, unit);
	write_text(plot->page,
	           "<div class=\"plot\"><div "
	           "class=\"scale\"><span>%s</span><span>%s</span><span>%s</span></div>"
	           "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" role=\"img\" "
	           "aria-label=\"Trend\"><path class=\"grid\" d=\"M0 0H100M0 50H100M0 100H100\"/>",
	           format_limit(plot->values.high, unit),
	           format_limit(plot->values.low / 2 + plot->values.high / 2, unit),
	           format_limit(plot->values.low, unit));
}

void
plot_ends(const Plot *plot)
{
	write_text(plot->page, "<p class=\"ends\"><span>%s</span><span>%s</span></p>", plot->ends[0],
	           plot->ends[1]);
}

void
plot_key(const Plot *plot, const char *style)
{
	write_text(
	    plot->page,
	    "<span><svg height=\"8\" aria-hidden=\"true\"><path class=\"%s\" d=\"M0 4h28\"/></svg>",
	    style);
}

void
plot_close(const Plot *plot)
{
	ListCell *cell;

	foreach (cell, plot->changes)
		write_text(plot->page, "<path class=\"change\" d=\"M%.1f 0v100\"/>",
		           fmax(0, plot->x[((SetupChange *) lfirst(cell))->run]));
	write_text(plot->page, "</svg><div></div>");
	plot_ends(plot);
	write_text(plot->page, "</div>");
}

static void
write_point(const Plot *plot, char command, int run, double value)
{
	write_text(plot->page, "%c%.1f %.1f", command, plot->x[run],
	           100 - axis_position(value, plot->values));
}

/* Returns the end of the stretch of runs from `first` that all have a value. */
static int
stretch_end(const Plot *plot, const double *values, int first)
{
	while (first < plot->count && !isnan(values[first]))
		first++;
	return first;
}

/* From one run to another, in either direction. It leaves out the points that would not show. */
static void
write_stretch(const Plot *plot, const double *values, char command, int from, int to)
{
	int step = to < from ? -1 : 1;
	int drawn = from;

	work_check_interrupts();
	write_point(plot, command, from, values[from]);
	for (int i = from + step; i - step != to; i += step)
		if (i == to || (fabs(plot->x[i] - plot->x[drawn]) >= MIN_STEP &&
		                !(values[i] == values[drawn] && values[i] == values[i + step])))
		{
			write_point(plot, 'L', i, values[i]);
			drawn = i;
		}
}

void
plot_line(const Plot *plot, const double *values, const char *style)
{
	write_text(plot->page, "<path class=\"%s\" d=\"", style);
	for (int first = plot->first, end; first < plot->count; first = end + 1)
	{
		end = stretch_end(plot, values, first);
		if (end > first)
			write_stretch(plot, values, 'M', first, end - 1);
		if (end == first + 1)
			write_text(plot->page, "h0");
	}
	write_text(plot->page, "\"/>");
}

void
plot_band(const Plot *plot, const double *lows, const double *highs)
{
	write_text(plot->page, "<path class=\"band\" d=\"");
	for (int first = plot->first, end; first < plot->count; first = end + 1)
	{
		end = stretch_end(plot, lows, first);
		if (end == first)
			continue;
		write_stretch(plot, highs, 'M', first, end - 1);
		write_stretch(plot, lows, 'L', end - 1, first);
	}
	write_text(plot->page, "\"/>");
}

void
plot_dots(const Plot *plot, const double *values, const char *style)
{
	write_text(plot->page, "<path class=\"marks %s\" d=\"", style);
	for (int i = plot->count > MAX_DOTS ? plot->count - 1 : plot->first; i < plot->count; i++)
		if (!isnan(values[i]))
		{
			write_point(plot, 'M', i, values[i]);
			write_text(plot->page, "h0");
		}
	write_text(plot->page, "\"/>");
}
