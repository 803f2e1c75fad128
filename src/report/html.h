/* Reports as one self-contained page. Charts are SVG; their labels are HTML, which can wrap. */
#ifndef ENVYFREE_REPORT_HTML_H
#define ENVYFREE_REPORT_HTML_H

#include <math.h>

#include "report/fields.h"
#include "report/format.h"
#include "report/wording.h"

extern char *html_of_reports(List *reports);

/* The parts of the page. Each writes nothing when the report has nothing for it. */
extern const char html_style[];
extern void html_findings(Writer *page, const Report *report);
extern void html_rates(Writer *page, const Report *report);
extern void html_heat_map(Writer *page, const Report *report);
extern void html_distribution(Writer *page, const Report *report);
extern void html_trends(Writer *page, const Report *report);

/* A shape that tells the status apart without colour, and with its word. */
extern void html_icon(Writer *page, Status status);
extern void html_badge(Writer *page, Status status);

/* Where a value lies on an axis, from 0 to 100. Always a number, whatever the inputs. */
static inline double
axis_position(double value, Range axis)
{
	return fmin(100, fmax(0, (value - axis.low) / (axis.high - axis.low) * 100));
}

/* Keeps a label at this position from running over the chart's edge. */
static inline const char *
label_anchor(double position)
{
	return position < 15 ? "start" : position > 85 ? "end" : "middle";
}

/* Widens `range` to hold each number of a finding. Start from {NAN, NAN}. */
extern void axis_include(Range *range, const FindingNumbers *numbers);

/* The same range, with round ends that differ. */
extern Range axis_round(Range range, Unit unit);

#endif
