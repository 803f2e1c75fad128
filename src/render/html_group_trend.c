/* The rates behind a gap over time: a line for each group, and one for the limit. */
#include "postgres.h"

#include "core/base/work.h"
#include "pg/scratch.h"
#include "render/html_parts.h"

/* page.css has a colour and a dash for each. */
#define MAX_LINES 6

/* A single period's rates are mostly noise, so from this many on the lines are averages. */
#define MIN_SMOOTHED_PERIODS 32
#define MIN_WINDOW 7
#define WINDOWS_IN_CHART 50

/* In a window. With fewer, the line of the limit would follow a group's noise. */
#define MIN_STEADY_PEOPLE 100

typedef struct GroupLine
{
	const JsonbValue *group;
	const char *key;
	double *people; /* in each run */
	double *rates;  /* likewise, until they become those of the window that ends there */
	int points;     /* runs with a rate */
	double size;    /* of a window, on average */
} GroupLine;

typedef struct GroupTrend
{
	const char *metric;
	const JsonbValue *detail; /* the latest that has groups */
	int count;
	GroupLine lines[MAX_LINES];
} GroupTrend;

static GroupLine *
find_line(GroupTrend *trend, const JsonbValue *group)
{
	const char *key = field_text(group);

	for (int i = 0; i < trend->count; i++)
		if (strcmp(key, trend->lines[i].key) == 0)
			return &trend->lines[i];
	return NULL;
}

static void
add_line(const Plot *plot, GroupTrend *trend, const JsonbValue *group)
{
	if (group && trend->count < MAX_LINES && !find_line(trend, group))
		trend->lines[trend->count++] =
		    (GroupLine){group, field_text(group), plot_values(plot), plot_values(plot)};
}

/* Those behind a failure come first. The rest are the largest of the last few runs. */
static void
choose_lines(const Plot *plot, List *series, GroupTrend *trend)
{
	for (int i = list_length(series) - 1, seen = 0; i >= 0 && seen < MIN_WINDOW; i--)
	{
		const JsonbValue *detail = field_parse(((Finding *) list_nth(series, i))->detail_text);
		const JsonbValue *groups = field_get(detail, "groups");
		const JsonbValue *worst =
		    field_get(detail, "breach") ? field_get(detail, "breach") : detail;

		if (field_length(groups) == 0 || !field_get(detail, "metric"))
			continue;
		if (seen++ == 0)
		{
			*trend = (GroupTrend){field_text(field_get(detail, "metric")), detail};
			add_line(plot, trend, field_get(worst, "highest"));
			add_line(plot, trend, field_get(worst, "lowest"));
		}
		for (int g = 0; g < field_length(groups); g++)
			add_line(plot, trend, field_get(field_element(groups, g), "group"));
	}
}

static void
read_rates(GroupTrend *trend, const Finding *finding)
{
	MemoryContext caller = begin_scratch();
	const JsonbValue *detail = field_parse(finding->detail_text);
	const JsonbValue *groups = field_get(detail, "groups");

	/* Equalized odds keeps the rates of whichever half is worse. */
	if (strcmp(field_text(field_get(detail, "metric")), trend->metric) != 0)
		groups = NULL;
	for (int i = 0; i < field_length(groups); i++)
	{
		const JsonbValue *entry = field_element(groups, i);
		GroupLine *line = find_line(trend, field_get(entry, "group"));

		if (!line)
			continue;
		line->people[finding->run] = field_number(entry, "people");
		line->rates[finding->run] = field_number(entry, "rate");
	}
	drop_scratch(caller);
}

/* From the last run back, so that each window still finds the single runs before it. */
static void
smooth(GroupLine *line, int runs, int window)
{
	for (int end = runs - 1; end >= 0; end--)
	{
		double people = 0;
		double selected = 0;

		work_check_interrupts();
		for (int i = Max(0, end - window + 1); i <= end; i++)
			if (line->people[i] > 0 && !isnan(line->rates[i]))
			{
				people += line->people[i];
				selected += line->people[i] * line->rates[i];
			}
		line->size += people / runs;
		line->rates[end] =
		    people >= MIN_SHOWN_PEOPLE && isfinite(selected / people) ? selected / people : NAN;
		line->points += !isnan(line->rates[end]);
	}
}

/* The chosen benchmark's rate, or else the highest of any group that is large enough. */
static double
benchmark_rate(const GroupTrend *trend, const GroupLine *chosen, int run)
{
	double highest[2] = {NAN, NAN};
	double largest = 0;

	if (chosen)
		return chosen->rates[run];
	for (int i = 0; i < trend->count; i++)
		largest = fmax(largest, trend->lines[i].size);
	for (const GroupLine *line = trend->lines; line < trend->lines + trend->count; line++)
	{
		bool is_large = line->size >= fmin(MIN_STEADY_PEOPLE, largest / 4);

		highest[is_large] = fmax(highest[is_large], line->rates[run]);
	}
	return highest[!isnan(highest[true])];
}

/* Pooled strata are not judged on the plain rates, so no line among those could be their limit. */
static double *
limit_line(const Plot *plot, GroupTrend *trend, const Finding *latest)
{
	const JsonbValue *benchmark = field_get(trend->detail, "benchmark");
	const GroupLine *chosen =
	    field_is_true(trend->detail, "is_reference") ? find_line(trend, benchmark) : NULL;
	Range allowed = latest->numbers.allowed;
	double *limits = plot_values(plot);

	for (int i = 0; i < plot->count && !field_get(latest->subject, "pooled"); i++)
	{
		double rate = benchmark_rate(trend, chosen, i);
		double limit = isnan(allowed.low) ? rate - allowed.high : rate * allowed.low;

		limits[i] = limit < 0 ? 0 : limit;
	}
	return limits;
}

static void
draw_trend(Plot *plot, const GroupTrend *trend, const double *limits)
{
	Range range = {NAN, NAN};
	bool has_limit = false;

	for (int run = 0; run < plot->count; run++)
	{
		has_limit |= !isnan(limits[run]);
		for (int i = 0; i < trend->count; i++)
			range = (Range){fmin(range.low, fmin(trend->lines[i].rates[run], limits[run])),
			                fmax(range.high, trend->lines[i].rates[run])};
	}
	plot_open(plot, range, UNIT_SHARE);
	plot_line(plot, limits, "limit");
	for (int i = 0; i < trend->count; i++)
	{
		plot_line(plot, trend->lines[i].rates, psprintf("group group%d", i));
		plot_dots(plot, trend->lines[i].rates, psprintf("group%d", i));
	}
	plot_close(plot);
	write_text(plot->page, "<p class=\"keys\">");
	for (int i = 0; i < trend->count; i++)
	{
		if (trend->lines[i].points == 0)
			continue;
		plot_key(plot, psprintf("group group%d", i));
		write_group(plot->page, trend->lines[i].group, false);
		write_text(plot->page, "</span>");
	}
	if (has_limit)
	{
		plot_key(plot, "limit");
		write_text(plot->page, "Lowest allowed</span>");
	}
	write_text(plot->page, "</p>");
}

bool
html_group_trend(Plot *plot, const Finding *latest)
{
	List *series = report_series(plot->report, latest);
	int runs = plot->count;
	int window = report_has_periods(plot->report) && runs >= MIN_SMOOTHED_PERIODS
	                 ? Max(MIN_WINDOW, runs / WINDOWS_IN_CHART)
	                 : 1;
	GroupTrend trend = {};
	ListCell *cell;

	choose_lines(plot, series, &trend);
	if (trend.count == 0 || !measure_info(trend.metric).title)
		return false;
	foreach (cell, series)
		read_rates(&trend, lfirst(cell));
	for (int i = 0; i < trend.count; i++)
		smooth(&trend.lines[i], runs, window);
	write_text(plot->page, "<figure class=\"large\"><figcaption>%s by ",
	           measure_info(trend.metric).title);
	write_names(plot->page, field_get(latest->subject, "attributes"), " and ");
	write_scope(plot->page, latest->subject);
	if (window > 1)
		write_text(plot->page,
		           " <span class=\"aside\">Each point is of the %d periods up to it.</span>",
		           window);
	if (field_length(field_get(trend.detail, "groups")) > trend.count)
		write_text(plot->page, " <span class=\"aside\">Smaller groups are not drawn.</span>");
	write_text(plot->page, "</figcaption>");
	draw_trend(plot, &trend, limit_line(plot, &trend, latest));
	write_text(plot->page, "</figure>\n");
	return true;
}
