#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "report/format.h"

#define MAX_EXTRA_DIGITS 6

static const struct
{
	double scale;
	int decimals;
	const char *suffix;
} units[] = {[UNIT_SHARE] = {100, 1, "%"},
             [UNIT_POINTS] = {100, 1, " points"},
             [UNIT_RATIO] = {1, 2, ""},
             [UNIT_PLAIN] = {1, 3, ""}};

static char *
format_digits(double value, Unit unit, int extra)
{
	double shown = value * units[unit].scale + 0.0;
	double size = fabs(shown);
	int decimals = units[unit].decimals + extra;

	if (!isfinite(shown))
		return "n/a";
	if (unit == UNIT_PLAIN && size >= 1000 && size < 1e15 && extra == 0)
		return psprintf("%s%s", shown < 0 ? "-" : "", format_count((int64) rint(size)));
	if (unit == UNIT_PLAIN || size >= 1e6 || (size > 0 && size < 1e-6))
		return psprintf("%.*g%s", Max(decimals, 3), shown, units[unit].suffix);

	/* A few people in a million must not read as nobody. */
	if (size > 0)
		decimals = Max(decimals, 1 - (int) floor(log10(size)));
	return psprintf("%.*f%s", decimals, shown, units[unit].suffix);
}

char *
format_value(double value, Unit unit)
{
	return format_digits(value, unit, 0);
}

static bool
looks_like(double value, double limit, Unit unit, int extra)
{
	return value != limit && !isnan(limit) &&
	       strcmp(format_digits(value, unit, extra), format_digits(limit, unit, extra)) == 0;
}

char *
format_against(double value, Unit unit, Range allowed)
{
	int extra = 0;

	while (extra < MAX_EXTRA_DIGITS && (looks_like(value, allowed.low, unit, extra) ||
	                                    looks_like(value, allowed.high, unit, extra)))
		extra++;
	return format_digits(value, unit, extra);
}

char *
format_limit(double limit, Unit unit)
{
	return psprintf("%.8g%s", limit * units[unit].scale + 0.0, units[unit].suffix);
}

char *
format_count(int64 count)
{
	if (count < 0)
		return "n/a";
	if (count < 1000)
		return psprintf("%d", (int) count);
	return psprintf("%s,%03d", format_count(count / 1000), (int) (count % 1000));
}

char *
format_amount(int64 count, const char *one, const char *more)
{
	return psprintf("%s %s", format_count(count), count == 1 ? one : more);
}

static bool
split_time(TimestampTz time, struct pg_tm *parts)
{
	fsec_t fraction;

	return IS_VALID_TIMESTAMP(time) && timestamp2tm(time, NULL, parts, &fraction, NULL, NULL) == 0;
}

char *
format_date(TimestampTz time)
{
	struct pg_tm parts;

	if (!split_time(time, &parts))
		return "an unknown date";
	return psprintf("%d %s %d", parts.tm_mday, months[parts.tm_mon - 1], parts.tm_year);
}

char *
format_time(TimestampTz time)
{
	struct pg_tm parts;

	if (!split_time(time, &parts))
		return format_date(time);
	return psprintf("%s, %02d:%02d UTC", format_date(time), parts.tm_hour, parts.tm_min);
}

char *
format_period(Timestamp start)
{
	struct pg_tm parts;

	if (start % USECS_PER_DAY == 0 || !split_time(start, &parts))
		return format_date(start);
	return psprintf("%s, %02d:%02d", format_date(start), parts.tm_hour, parts.tm_min);
}

Timestamp
parse_period(const char *name)
{
	struct pg_tm parts = {};
	Timestamp start;

	/* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): widths bound each. */
	if (sscanf(name, "%4d-%2d-%2dT%2d:%2d", &parts.tm_year, &parts.tm_mon, &parts.tm_mday,
	           &parts.tm_hour, &parts.tm_min) < 3 ||
	    tm2timestamp(&parts, 0, NULL, &start) != 0)
		return UNKNOWN_TIME;
	return start;
}
