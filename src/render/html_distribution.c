/* The histogram of signed envy, parted at the tolerance. */
#include "postgres.h"

#include "core/base/work.h"
#include "render/html_parts.h"

#define CHART_HEIGHT 150
#define CHART_TOP 18

typedef struct Histogram
{
	double *pairs;
	int count;
	int first_envious;
	Range envy;
	double most;
	double total;
} Histogram;

/*
 * The bin that holds the tolerance becomes two bars, by the share of envious pairs.
 * Otherwise the many pairs with an envy of just 0 would seem to lie beyond a tolerance of 0.
 */
static Histogram
read_histogram(const JsonbValue *bins, double tolerance, double rate)
{
	Histogram histogram = {WORK_ALLOC(double, field_length(bins) + 1), .envy = {NAN, NAN}};
	double *pairs = histogram.pairs;
	double beyond = 0;

	for (int i = 0; i < field_length(bins); i++)
	{
		const JsonbValue *bin = field_element(bins, i);
		double low = field_number(bin, "low");

		pairs[histogram.count++] = fmax(0, field_number(bin, "pairs"));
		histogram.total += pairs[i];
		histogram.envy = (Range){fmin(histogram.envy.low, low),
		                         fmax(histogram.envy.high, field_number(bin, "high"))};
		if (low <= tolerance)
			histogram.first_envious = histogram.count;
		else
			beyond += pairs[i];
	}

	int next = histogram.first_envious;
	double envious_pairs = rint(rate * histogram.total) - beyond;

	if (next > 0 && envious_pairs > 0)
	{
		memmove(&pairs[next + 1], &pairs[next], (histogram.count++ - next) * sizeof(double));
		pairs[next] = fmin(envious_pairs, pairs[next - 1]);
		pairs[next - 1] -= pairs[next];
	}
	for (int i = 0; i < histogram.count; i++)
		histogram.most = fmax(histogram.most, pairs[i]);
	return histogram;
}

static void
draw_histogram(Writer *page, const Histogram *histogram, double tolerance, const char *among)
{
	double width = 100.0 / Max(histogram->count, 10);
	double left = (100 - width * histogram->count) / 2;
	double line = left + width * histogram->first_envious;

	write_text(page,
	           "<svg height=\"%d\" role=\"img\" aria-label=\"Histogram of envy\">"
	           "<line class=\"grid\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/>"
	           "<text y=\"%d\">%s of pairs</text>",
	           CHART_HEIGHT + 20, CHART_TOP, CHART_TOP, CHART_TOP - 5,
	           format_value(histogram->most / histogram->total, UNIT_SHARE));
	for (int i = 0; i < histogram->count; i++)
	{
		double height = fmax(2, histogram->pairs[i] / histogram->most * (CHART_HEIGHT - CHART_TOP));

		work_check_interrupts();
		if (histogram->pairs[i] > 0)
			write_text(
			    page,
			    "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" height=\"%.1f\"/>",
			    i < histogram->first_envious ? "bar" : "envious", left + width * (i + 0.05),
			    width * 0.9, CHART_HEIGHT - height, height);
	}
	write_text(
	    page,
	    "<line class=\"grid\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/>"
	    "<line class=\"limit\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>"
	    "<text class=\"strong\" x=\"%.2f%%\" y=\"%d\" text-anchor=\"%s\">tolerance %s</text></svg>",
	    CHART_HEIGHT, CHART_HEIGHT, line, line, CHART_TOP, CHART_HEIGHT + 4, line,
	    CHART_HEIGHT + 16, label_anchor(line), format_limit(tolerance, UNIT_PLAIN));
	write_text(page,
	           "<p class=\"ends\"><span>least envy%s: %s</span><span>most envy%s: %s</span></p>",
	           among, format_value(histogram->envy.low, UNIT_PLAIN), among,
	           format_value(histogram->envy.high, UNIT_PLAIN));
}

void
html_distribution(Writer *page, const ReportView *report)
{
	ListCell *cell;

	foreach (cell, report->latest)
	{
		const Finding *finding = lfirst(cell);
		const JsonbValue *bins = field_get(finding->detail, "distribution");

		if (finding->measure.chart != CHART_HISTOGRAM || field_length(bins) == 0)
			continue;

		double tolerance = fmax(0, field_number(finding->detail, "tolerance"));
		Histogram histogram = read_histogram(bins, tolerance, finding->numbers.value);
		bool is_estimate =
		    field_get(finding->detail, "exact") && !field_is_true(finding->detail, "exact");

		write_text(
		    page,
		    "<section class=\"whole\"><h2>How strong the envy is</h2><p class=\"aside\">For "
		    "every pair of people: how much more the first values what the second gets than "
		    "what they get themselves. Below zero, they prefer their own. The %s of pairs to "
		    "the right of the line are envious.</p>\n",
		    format_value(finding->numbers.value, UNIT_SHARE));
		draw_histogram(page, &histogram, tolerance, is_estimate ? " in the sample" : "");
		write_text(page, "</section>\n");
	}
}
