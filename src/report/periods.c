#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "report/periods.h"

/* A Monday, so that weeks start on one. */
#define ORIGIN "2001-01-01"

[[noreturn]] static void
reject_periods(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("spec.%s", problem),
	        errhint("Write it like \"time\": \"decided_at\", \"period\": \"1 day\"."));
}

static Datum
parse(PGFunction input, const char *text)
{
	return DirectFunctionCall3(input, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
	                           Int32GetDatum(-1));
}

/* What date_trunc() calls the period, or NULL if it has a fixed length. */
static const char *
calendar_unit(const Interval *length)
{
	return length->month == 1                 ? "month"
	       : length->month == 3               ? "quarter"
	       : length->month == MONTHS_PER_YEAR ? "year"
	                                          : NULL;
}

static double
seconds_of(const Interval *length)
{
	return (double) length->time / USECS_PER_SEC +
	       (length->day + length->month * DAYS_PER_YEAR / MONTHS_PER_YEAR) * SECS_PER_DAY;
}

static Interval
read_length(const char *text)
{
	Interval length = *DatumGetIntervalP(parse(interval_in, text));
	bool is_fixed = length.month == 0 && length.day >= 0 && length.time >= 0 &&
	                length.time % USECS_PER_MINUTE == 0 && seconds_of(&length) > 0 &&
	                seconds_of(&length) <= SECS_PER_YEAR;

	if (!is_fixed && !(calendar_unit(&length) && length.day == 0 && length.time == 0))
		reject_periods(
		    "period must be from a minute to a year in whole minutes, or 1, 3 or 12 months");
	return length;
}

static const char *
clock_time_sql(const SourceColumn *time, const char *zone)
{
	if (time->type == TIMESTAMPTZOID)
		return psprintf("pg_catalog.timezone(%s::pg_catalog.text, %s)", quote_literal_cstr(zone),
		                time->sql);
	if (type_is_string(time->type))
		return psprintf("(CASE WHEN %s COLLATE pg_catalog.\"C\" OPERATOR(pg_catalog.~) '[0-9]' "
		                "THEN %s::pg_catalog.timestamp END)",
		                column_as_text(time), column_as_text(time));
	if (time->type != TIMESTAMPOID && time->type != DATEOID)
		reject_column_type(time, "a date or a timestamp");
	return psprintf("%s::pg_catalog.timestamp", time->sql);
}

static const SourceColumn *
start_column(const SourceColumn *time, const Interval *length, const char *zone)
{
	SourceColumn *start = palloc(sizeof(SourceColumn));
	char *stride = psprintf("'%.0f seconds'::pg_catalog.interval", seconds_of(length));

	*start = (SourceColumn){time->name, NULL, time->argument, time->position, TIMESTAMPOID};
	if (calendar_unit(length))
		start->sql = psprintf("pg_catalog.date_trunc('%s', %s)", calendar_unit(length),
		                      clock_time_sql(time, zone));
	/* In UTC both types have the same bits, and this saves a lookup of the zone in each row. */
	else if (time->type == TIMESTAMPTZOID && strcmp(zone, "UTC") == 0)
		start->sql =
		    psprintf("pg_catalog.date_bin(%s, %s, '" ORIGIN " 00:00+00'::pg_catalog.timestamptz)",
		             stride, time->sql);
	else
		start->sql = psprintf("pg_catalog.date_bin(%s, %s, '" ORIGIN "'::pg_catalog.timestamp)",
		                      stride, clock_time_sql(time, zone));
	return start;
}

static Timestamp
start_of(const Interval *length, Timestamp time)
{
	if (calendar_unit(length))
		return DatumGetTimestamp(DirectFunctionCall2(
		    timestamp_trunc, CStringGetTextDatum(calendar_unit(length)), TimestampGetDatum(time)));
	return DatumGetTimestamp(DirectFunctionCall3(timestamp_bin, PointerGetDatum(length),
	                                             TimestampGetDatum(time),
	                                             parse(timestamp_in, ORIGIN)));
}

Periods *
periods_read(const Options *options, const Source *source, TimestampTz now)
{
	static const char *const keys[] = {PERIOD_KEYS};
	const char *time = options_text(options, "time", NULL);

	for (size_t i = 0; i < lengthof(keys) && !time; i++)
		if (options_find(options, keys[i]))
			reject_periods(psprintf("%s needs time", keys[i]));
	if (!time)
		return NULL;
	if (!options_find(options, "period"))
		reject_periods("time needs period");

	Periods *periods = palloc(sizeof(Periods));
	const char *zone = options_text(options, "time_zone", "UTC");
	Timestamp clock = DatumGetTimestamp(
	    DirectFunctionCall2(timestamptz_zone, CStringGetTextDatum(zone), TimestampTzGetDatum(now)));
	Timestamp until =
	    DatumGetTimestamp(parse(timestamp_in, options_text(options, "until", "infinity")));

	if (until < DatumGetTimestamp(parse(timestamp_in, "1000-01-01")))
		reject_periods("until is too far in the past");
	periods->time = source_column(source, time, "spec.time");
	periods->length = read_length(options_text(options, "period", NULL));
	periods->start = start_column(periods->time, &periods->length, zone);
	periods->end = start_of(&periods->length, Min(clock, until));
	return periods;
}

Timestamp
periods_step(const Periods *periods, Timestamp start, int steps)
{
	Interval step = {periods->length.time * steps, periods->length.day * steps,
	                 periods->length.month * steps};

	return DatumGetTimestamp(DirectFunctionCall2(timestamp_pl_interval, TimestampGetDatum(start),
	                                             PointerGetDatum(&step)));
}

double
periods_per_year(const Periods *periods)
{
	return SECS_PER_YEAR / seconds_of(&periods->length);
}

char *
periods_name(const Periods *periods, Timestamp start)
{
	const char *form =
	    periods->length.time % USECS_PER_DAY == 0 ? "YYYY-MM-DD" : "YYYY-MM-DD\"T\"HH24:MI";

	return TextDatumGetCString(DirectFunctionCall2(timestamp_to_char, TimestampGetDatum(start),
	                                               CStringGetTextDatum(form)));
}
