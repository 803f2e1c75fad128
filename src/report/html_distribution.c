/* The histogram of signed envy. */
#include "postgres.h"

#include "report/html.h"

#define CHART_HEIGHT 150
#define CHART_TOP 18

typedef struct Bin
{
	Range envy;
	double pairs;
} Bin;

static bool
read_bin(const JsonbValue *bins, int position, Bin *bin)
{
	const JsonbValue *element = field_element(bins, position);

	*bin = (Bin){{field_number(element, "low"), field_number(element, "high")},
	             field_number(element, "pairs")};
	return bin->envy.low <= bin->envy.high && bin->pairs >= 0;
}

static void
draw_bar(Writer *page, Range envy, Range axis, double height, const char *style)
{
	double left = axis_position(envy.low, axis);

	write_text(page,
	           "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" height=\"%.1f\"/>",
	           style, left, fmax(axis_position(envy.high, axis) - left, 0.4), CHART_HEIGHT - height,
	           height);
}

static void
draw_histogram(Writer *page, const JsonbValue *bins, double tolerance)
{
	Range axis = {0, tolerance};
	double most = 0;
	double total = 0;
	Bin bin;

	for (int i = 0; i < field_length(bins); i++)
		if (read_bin(bins, i, &bin))
		{
			axis = (Range){fmin(axis.low, bin.envy.low), fmax(axis.high, bin.envy.high)};
			most = fmax(most, bin.pairs);
			total += bin.pairs;
		}
	axis = axis.low < axis.high ? axis_round(axis, UNIT_PLAIN) : (Range){-1, 1};

	double line = axis_position(tolerance, axis);

	write_text(
	    page,
	    "<svg height=\"%d\" role=\"img\" aria-label=\"Histogram of envy\">"
	    "<line class=\"grid\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/><text y=\"%d\">%s of pairs</text>",
	    CHART_HEIGHT + 20, CHART_TOP, CHART_TOP, CHART_TOP - 5,
	    format_value(most / total, UNIT_SHARE));
	for (int i = 0; i < field_length(bins); i++)
	{
		if (!read_bin(bins, i, &bin) || bin.pairs == 0)
			continue;

		double height = fmax(1, bin.pairs / most * (CHART_HEIGHT - CHART_TOP));

		/* Only a bin that lies wholly beyond the tolerance is sure to hold nothing but envy. */
		draw_bar(page, bin.envy, axis, height,
		         bin.envy.low >= tolerance && bin.envy.high > tolerance ? "bin envious" : "bin");
	}
	write_text(
	    page,
	    "<line class=\"base\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/>"
	    "<line class=\"limit\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>"
	    "<text class=\"strong\" x=\"%.2f%%\" y=\"%d\" text-anchor=\"%s\">tolerance %s</text></svg>",
	    CHART_HEIGHT, CHART_HEIGHT, line, line, CHART_TOP, CHART_HEIGHT + 4, line,
	    CHART_HEIGHT + 16,
	    line < 15   ? "start"
	    : line > 85 ? "end"
	                : "middle",
	    format_limit(tolerance, UNIT_PLAIN));
	write_text(page,
	           "<p class=\"ends\"><span>%s: prefers their own</span>"
	           "<span>prefers the other's: %s</span></p>",
	           format_limit(axis.low, UNIT_PLAIN), format_limit(axis.high, UNIT_PLAIN));
}

void
html_distribution(Writer *page, const Report *report)
{
	ListCell *cell;

	foreach (cell, report->latest)
	{
		const Finding *finding = lfirst(cell);
		const JsonbValue *bins = field_get(finding->detail, "distribution");

		if (finding->measure.kind != KIND_ENVY || field_length(bins) == 0)
			continue;
		write_text(page,
		           "<section class=\"whole\"><h2>How strong the envy is</h2><p class=\"aside\">For "
		           "every pair of people: how much more the first values what the second gets than "
		           "what they get themselves. Pairs to the right of the line are envious. The mean "
		           "envy is %s, and the largest %s.</p>\n",
		           format_value(field_number(finding->detail, "mean_envy"), UNIT_PLAIN),
		           format_value(field_number(finding->detail, "max_envy"), UNIT_PLAIN));
		draw_histogram(page, bins, fmax(0, field_number(finding->detail, "tolerance")));
		write_text(page, "</section>\n");
	}
}
