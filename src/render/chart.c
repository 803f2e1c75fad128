#include "postgres.h"

#include "render/chart.h"

#define CIRCLE "M1 10a9 9 0 0 1 18 0 9 9 0 0 1-18 0"
#define DIAMOND "M10 0l10 10-10 10L0 10z"
#define QUESTION "M7.8 8a2.2 2.2 0 1 1 2.2 2.4v.6m0 3v.1"

static const struct
{
	const char *style;
	const char *shape;
	const char *sign;
} looks[] = {[STATUS_NONE] = {"none", CIRCLE, "M6 10h8"},
             [STATUS_PASS] = {"pass", CIRCLE, "M6 10.4l2.8 2.8L14 7.4"},
             [STATUS_INCONCLUSIVE] = {"open", DIAMOND, QUESTION},
             [STATUS_UNKNOWN] = {"open", DIAMOND, QUESTION},
             [STATUS_NO_DATA] = {"fail", "M10 .5L20 19H0z", "M10 7.5v4.5m0 3.5v.1"},
             [STATUS_FAIL] = {"fail", "M1 1h18v18H1z", "M6.5 6.5l7 7m0-7l-7 7"}};

const char *
status_style(Status status)
{
	return looks[status].style;
}

void
html_icon(Writer *page, Status status)
{
	write_text(page,
	           "<svg class=\"icon %s\" viewBox=\"0 0 20 20\" aria-hidden=\"true\">"
	           "<path d=\"%s\"/><path class=\"sign\" d=\"%s\"/></svg>",
	           looks[status].style, looks[status].shape, looks[status].sign);
}

void
html_badge(Writer *page, Status status)
{
	write_text(page, "<span class=\"badge %s\">", looks[status].style);
	html_icon(page, status);
	write_text(page, "%s</span>", status_word(status));
}

void
axis_include(Range *range, const FindingNumbers *numbers)
{
	const double all[] = {numbers->value, numbers->interval.low, numbers->interval.high,
	                      numbers->allowed.low, numbers->allowed.high};

	for (size_t i = 0; i < lengthof(all); i++)
		*range = (Range){fmin(range->low, all[i]), fmax(range->high, all[i])};
}

Range
axis_round(Range range, Unit unit)
{
	double span = range.high > range.low ? range.high - range.low : fabs(range.high);
	double step = pow(10, floor(log10(span)));

	step /= span < 2 * step ? 5 : span < 5 * step ? 2 : 1;

	Range axis = {step * (ceil(range.low / step - 1e-6) - 1),
	              step * (floor(range.high / step + 1e-6) + 1)};

	if (range.low >= 0)
		axis.low = fmax(axis.low, 0);
	if (unit != UNIT_PLAIN && range.high <= 1)
		axis.high = fmin(axis.high, 1);
	return axis.high > axis.low && isfinite(axis.high - axis.low) ? axis : (Range){0, 1};
}
