/* The aggregates report_html() and report_markdown(). */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "pg/job.h"
#include "render/html.h"
#include "render/markdown.h"
#include "render/report_view.h"
#include "report/fields.h"

typedef struct Row
{
	Datum values[COLUMN_COUNT];
	bool nulls[COLUMN_COUNT];
} Row;

static void
read_row(HeapTupleHeader header, Row *row)
{
	TupleDesc columns =
	    lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

	if (columns->natts != COLUMN_COUNT)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("a finding has %d columns, but this has %d", COLUMN_COUNT, columns->natts));
	heap_deform_tuple(&tuple, columns, row->values, row->nulls);
	ReleaseTupleDesc(columns);
}

static const char *
text_of(const Row *row, int column)
{
	return row->nulls[column] ? "" : TextDatumGetCString(row->values[column]);
}

static JsonbValue *
json_of(const Row *row, int column)
{
	return row->nulls[column] ? NULL : field_of(DatumGetJsonbP(row->values[column]));
}

static const char *
json_text(JsonbValue *value)
{
	return value ? JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0) : "";
}

/* One series runs through all periods, so its subject must be the same in each. */
static JsonbValue *
without_period(JsonbValue *subject)
{
	return field_of(DatumGetJsonbP(DirectFunctionCall2(
	    jsonb_delete, JsonbPGetDatum(JsonbValueToJsonb(subject)), CStringGetTextDatum("period"))));
}

static int64
integer_of(const Row *row, int column, int64 unknown)
{
	return row->nulls[column] ? unknown : DatumGetInt64(row->values[column]);
}

static double
float_of(const Row *row, int column)
{
	return row->nulls[column] ? NAN : DatumGetFloat8(row->values[column]);
}

PG_FUNCTION_INFO_V1(report_collect);
Datum
report_collect(PG_FUNCTION_ARGS)
{
	Collection *collection = state_for_update(fcinfo, &collection_kind);
	Row row;

	if (PG_ARGISNULL(1) && !collection)
		PG_RETURN_NULL();
	if (PG_ARGISNULL(1))
		return state_result(fcinfo, collection);
	read_row(PG_GETARG_HEAPTUPLEHEADER(1), &row);

	JsonbValue *subject = json_of(&row, COLUMN_SUBJECT);
	JsonbValue *detail = json_of(&row, COLUMN_DETAIL);
	Record head = {{integer_of(&row, COLUMN_RUN_AT, UNKNOWN_TIME),
	                integer_of(&row, COLUMN_PEOPLE, UNKNOWN_COUNT),
	                integer_of(&row, COLUMN_SKIPPED, UNKNOWN_COUNT),
	                float_of(&row, COLUMN_VALUE),
	                {float_of(&row, COLUMN_CI_LOW), float_of(&row, COLUMN_CI_HIGH)},
	                {float_of(&row, COLUMN_MIN_ALLOWED), float_of(&row, COLUMN_MAX_ALLOWED)}},
	               parse_period(field_text(field_get(subject, "period")))};
	const char *texts[] = {
	    [TEXT_REPORT] = text_of(&row, COLUMN_REPORT),
	    [TEXT_MEASURE] = text_of(&row, COLUMN_MEASURE),
	    [TEXT_STATUS] = text_of(&row, COLUMN_STATUS),
	    [TEXT_SUBJECT] = json_text(head.period == UNKNOWN_TIME ? subject : without_period(subject)),
	    [TEXT_DETAIL] = json_text(detail),
	    [TEXT_AUDITED] = json_text(field_get(detail, "audited")),
	    [TEXT_ABOUT] = json_text(field_get(detail, "about"))};

	head.is_withheld = field_get(detail, "withheld")
	                       ? field_is_true(detail, "withheld")
	                       : is_too_few_to_show((double) head.numbers.people);
	head.had_failed = field_is_true(detail, "had_failed");
	/* A row dated 'infinity' must not stand in for every later run. */
	if (TIMESTAMP_NOT_FINITE(head.numbers.run_at))
		head.numbers.run_at = UNKNOWN_TIME;
	return state_result(fcinfo, collection_add(collection, &head, texts));
}

PG_FUNCTION_INFO_V1(report_combine);
Datum
report_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &collection_kind, collection_merge);
}

static Datum
render(FunctionCallInfo fcinfo, char *(*write)(List *reports))
{
	const Collection *collection = state_read(fcinfo, 0, &collection_kind);

	if (!collection)
		PG_RETURN_NULL();

	Job job = job_begin();
	const char *written = write(report_views(collection));

	MemoryContextSwitchTo(job.caller_memory);

	text *result = cstring_to_text(written);

	job_end(&job);
	PG_RETURN_TEXT_P(result);
}

PG_FUNCTION_INFO_V1(report_html_final);
Datum
report_html_final(PG_FUNCTION_ARGS)
{
	return render(fcinfo, html_of_reports);
}

PG_FUNCTION_INFO_V1(report_markdown_final);
Datum
report_markdown_final(PG_FUNCTION_ARGS)
{
	return render(fcinfo, markdown_of_reports);
}
