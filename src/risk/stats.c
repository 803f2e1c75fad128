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

static void
take_counts(TupleTableSlot *row, void *context)
{
	int64 *counts = context;

	for (int i = 0; i < row->tts_nvalid; i++)
		counts[i] = DatumGetInt64(row->tts_values[i]);
}

RiskStats
risk_stats_run(const Source *source, const SourceColumn *prediction, const SourceColumn *perturbed,
               double confidence, const Reading *reading)
{
	Oid type = column_prediction_type(prediction);
	Oid other = column_prediction_type(perturbed);
	int64 counts[3] = {0};

	check_confidence(confidence);

	/* Text reads any class, and is where the user's unknown words can be found. */
	if (reading->unknown.is_given ||
	    (type != other && !(type_is_number(type) && type_is_number(other))))
		type = TEXTOID;
	else if (type != other)
		type = type_is_integer(type) && type_is_integer(other) ? INT8OID : NUMERICOID;

	/* The aggregate, unlike a row handler, runs in parallel workers and on shards. */
	const char *query = psprintf(
	    "SELECT (stats).people, (stats).skipped, (stats).changed FROM "
	    "(SELECT %s.discrimination_stats(%s, %s%s) AS stats FROM %s) AS counted",
	    reading->schema, column_as(prediction, type), column_as(perturbed, type),
	    reading->unknown.is_given ? psprintf(", '%g'::pg_catalog.float8, %s", DEFAULT_CONFIDENCE,
	                                         reading_unknown_sql(reading))
	                              : "",
	    source->sql);

	source_scan(source,
	            &(SourceScan){.query = query, .handle_row = take_counts, .context = counts});
	return risk_stats_from_counts(counts[0], counts[1], counts[2], confidence);
}
