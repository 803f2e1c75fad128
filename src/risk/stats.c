#include "postgres.h"

#include "utils/builtins.h"

#include "pg/arguments.h"
#include "pg/scan.h"
#include "reading/prediction.h"
#include "risk/stats.h"

double
hoeffding_reach(double people, double confidence, int models)
{
	return sqrt(log(models / (1 - confidence)) / (2 * people));
}

RiskStats
risk_stats_from_counts(int64 people, int64 skipped, int64 changed, double confidence)
{
	double n = people > 0 ? (double) people : NAN;
	double risk = (double) changed / n;

	return (RiskStats){.people = people,
	                   .skipped = skipped,
	                   .changed = changed,
	                   .risk = risk,
	                   .interval = clopper_pearson_interval((double) changed, n, confidence),
	                   .hoeffding_bound = risk + hoeffding_reach(n, confidence, 1)};
}

static Oid
column_prediction_type(const SourceColumn *column)
{
	Oid type = prediction_type(column->type);

	if (!OidIsValid(type))
		reject_column_type(column, PREDICTION_TYPES);
	return type;
}

static char *
column_as(const SourceColumn *column, Oid type)
{
	return type == TEXTOID ? column_as_text(column)
	                       : psprintf("%s::%s", column->sql, format_type_be_qualified(type));
}

typedef struct StatsReader
{
	MemoryContext memory;
	double confidence;
	List *periods;
} StatsReader;

static void
take_counts(TupleTableSlot *row, void *context)
{
	StatsReader *reader = context;
	const Datum *values = row->tts_values;
	MemoryContext row_memory = MemoryContextSwitchTo(reader->memory);
	PeriodStats *period = palloc(sizeof(PeriodStats));

	*period =
	    (PeriodStats){row->tts_isnull[0] ? NO_PERIOD : DatumGetTimestamp(values[0]),
	                  risk_stats_from_counts(DatumGetInt64(values[1]), DatumGetInt64(values[2]),
	                                         DatumGetInt64(values[3]), reader->confidence),
	                  !row->tts_isnull[4] && DatumGetBool(values[4])};
	reader->periods = lappend(reader->periods, period);
	MemoryContextSwitchTo(row_memory);
}

static char *
is_varied_sql(const SourceColumn *column, Oid type)
{
	const char *value = type == TEXTOID
	                        ? psprintf("%s COLLATE pg_catalog.\"C\"", column_as_text(column))
	                        : column_as(column, type == BOOLOID ? INT4OID : type);

	return psprintf("pg_catalog.min(%s) OPERATOR(pg_catalog.<) pg_catalog.max(%s)", value, value);
}

List *
risk_stats_run(const Source *source, const SourceColumn *prediction, const SourceColumn *perturbed,
               const SourceColumn *period, double confidence, const Reading *reading)
{
	Oid type = column_prediction_type(prediction);
	Oid other = column_prediction_type(perturbed);
	StatsReader reader = {CurrentMemoryContext, confidence};

	check_confidence(confidence);

	/* Text reads any class, and is where the user's unknown words can be found. */
	if (reading->unknown.is_given ||
	    (type != other && !(type_is_number(type) && type_is_number(other))))
		type = TEXTOID;
	else if (type != other)
		type = type_is_integer(type) && type_is_integer(other) ? INT8OID : NUMERICOID;

	/* The aggregate, unlike a row handler, runs in parallel workers and on shards. */
	const char *query = psprintf(
	    "SELECT period, (stats).people, (stats).skipped, (stats).changed, is_varied FROM "
	    "(SELECT %s AS period, %s AS is_varied, %s.discrimination_stats(%s, %s%s) AS stats FROM "
	    "%s%s) AS counted ORDER BY 1",
	    period ? period->sql : "NULL", is_varied_sql(prediction, type), reading->schema,
	    column_as(prediction, type), column_as(perturbed, type),
	    reading->unknown.is_given ? psprintf(", '%g'::pg_catalog.float8, %s", DEFAULT_CONFIDENCE,
	                                         reading_unknown_sql(reading))
	                              : "",
	    source->sql, period ? " GROUP BY 1" : "");

	source_scan(source,
	            &(SourceScan){.query = query, .handle_row = take_counts, .context = &reader});
	return reader.periods;
}
