/* What follows a failed gap: the worst subgroups, and the chart of cutoffs. */
#include "postgres.h"

#include "core/base/work.h"
#include "render/html_parts.h"

#define MAX_SHOWN_SUBGROUPS 10
#define MAX_SHOWN_CUTOFFS 200

static void
write_subgroup(Writer *page, const Finding *finding, const JsonbValue *detail)
{
	const FindingNumbers *numbers = &finding->numbers;

	write_text(page, "<li><b>");
	write_group(page, field_get(finding->subject, "subgroup"), true);
	write_text(page, "</b>: %s of %s <span class=\"aside\">(%s to %s%s)</span></li>\n",
	           format_value(numbers->value, UNIT_SHARE),
	           format_amount(numbers->people, "person", "people"),
	           format_value(numbers->interval.low, UNIT_SHARE),
	           format_value(numbers->interval.high, UNIT_SHARE),
	           field_is_true(detail, "significant") ? "" : ", which could be chance");
}

void
html_subgroups(Writer *page, const ReportView *report)
{
	const Finding *ranked[MAX_SHOWN_SUBGROUPS] = {};
	const JsonbValue *first = NULL;
	ListCell *cell;

	foreach (cell, report->latest)
	{
		const Finding *finding = lfirst(cell);
		const JsonbValue *detail =
		    finding->measure.chart == CHART_SUBGROUPS ? field_parse(finding->detail_text) : NULL;
		double rank = field_number(detail, "rank");

		if (!(rank >= 1 && rank <= MAX_SHOWN_SUBGROUPS))
			continue;
		ranked[(int) rank - 1] = finding;
		first = first ? first : detail;
	}

	const char *rate = measure_info(field_text(field_get(first, "metric"))).title;

	if (!rate)
		return;
	write_text(page,
	           "<section class=\"whole\"><h2>Who is worst off</h2><p class=\"aside\">%s, which is "
	           "%s for everyone. The intervals allow for the search among many subgroups.</p><ol "
	           "class=\"pairs\">\n",
	           rate, format_value(field_number(first, "overall"), UNIT_SHARE));
	for (int i = 0; i < MAX_SHOWN_SUBGROUPS; i++)
		if (ranked[i])
			write_subgroup(page, ranked[i], field_parse(ranked[i]->detail_text));
	write_text(page, "</ol></section>\n");
}

static double *
read_line(const Plot *plot, const JsonbValue *points, const char *key)
{
	double *values = WORK_ALLOC(double, plot->count);

	for (int i = 0; i < plot->count; i++)
		values[i] = field_number(field_element(points, i), key);
	return values;
}

static void
draw_cutoffs(Plot *plot, const JsonbValue *detail)
{
	const JsonbValue *points = field_get(detail, "points");
	bool is_ratio = !field_get(detail, "max_difference") || field_get(detail, "min_ratio");
	const char *lines[][2] = {
	    {is_ratio ? "ratio" : "difference", is_ratio ? "Lowest group over highest" : "Gap"},
	    {"accuracy", "Accuracy"},
	    {"selection_rate", "Selection rate"}};
	const double *thresholds = read_line(plot, points, "threshold");
	Range axis = {thresholds[0], thresholds[plot->count - 1]};
	double *limits = plot_values(plot);
	bool has_accuracy = field_get(field_element(points, 0), "accuracy") != NULL;

	plot->x = plot_values(plot);
	for (int i = 0; i < plot->count; i++)
	{
		plot->x[i] = axis_position(thresholds[i], axis);
		limits[i] = field_number(detail, is_ratio ? "min_ratio" : "max_difference");
	}
	plot->ends[0] = psprintf("cutoff %s", format_value(axis.low, UNIT_PLAIN));
	plot->ends[1] = format_value(axis.high, UNIT_PLAIN);
	plot_open(plot, (Range){0, 1}, UNIT_SHARE);
	plot_line(plot, limits, "limit");
	for (int i = 0; i < (int) lengthof(lines); i++)
		plot_line(plot, read_line(plot, points, lines[i][0]), psprintf("group group%d", i));
	if (field_get(detail, "threshold"))
		write_text(plot->page, "<path class=\"change\" d=\"M%.1f 0v100\"/>",
		           axis_position(field_number(detail, "threshold"), axis));
	plot_close(plot);
	write_text(plot->page, "<p class=\"keys\">");
	for (int i = 0; i < (int) lengthof(lines); i += i == 0 && !has_accuracy ? 2 : 1)
	{
		plot_key(plot, psprintf("group group%d", i));
		write_text(plot->page, "%s</span>", lines[i][1]);
	}
	plot_key(plot, "limit");
	write_text(plot->page, "Limit</span></p>");
}

void
html_cutoffs(Writer *page, const ReportView *report)
{
	ListCell *cell;

	foreach (cell, report->latest)
	{
		const Finding *finding = lfirst(cell);
		const JsonbValue *detail =
		    finding->measure.chart == CHART_CUTOFFS ? field_parse(finding->detail_text) : NULL;
		Plot plot = {page, report,
		             .count = Min(field_length(field_get(detail, "points")), MAX_SHOWN_CUTOFFS)};

		if (plot.count < 2)
			continue;

		const char *measure =
		    measure_info(psprintf("%s_ratio", field_text(field_get(detail, "measure")))).title;

		write_text(page,
		           "<section class=\"whole\"><h2>What other cutoffs would do</h2><p "
		           "class=\"aside\">%s by ",
		           measure ? measure : "The gap");
		write_names(page, field_get(finding->subject, "attributes"), " and ");
		write_text(page, ", with one cutoff on ");
		write_name(page, field_text(field_get(detail, "score")));
		write_text(page, " for everyone. A score at or above it counts as the positive decision.%s",
		           field_get(detail, "threshold") ? " The upright line is the present one." : "");
		if (field_get(detail, "note"))
		{
			write_text(page, " <b>Note: ");
			write_name(page, field_text(field_get(detail, "note")));
			write_text(page, ".</b>");
		}
		write_text(page, "</p><figure class=\"large\">");
		draw_cutoffs(&plot, detail);
		write_text(page, "</figure></section>\n");
		return;
	}
}
