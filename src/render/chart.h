/* What the page's parts share: status icons and axes. Charts are SVG, and their labels HTML. */
#ifndef ENVYFREE_RENDER_CHART_H
#define ENVYFREE_RENDER_CHART_H

#include <math.h>

#include "render/wording.h"
#include "report/fields.h"

/* The CSS class that gives a status its colours. */
extern const char *status_style(Status status);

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
