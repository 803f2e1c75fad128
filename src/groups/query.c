#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "lib/stringinfo.h"
#include "utils/lsyscache.h"

#include "groups/query.h"
#include "pg/planner.h"
#include "pg/settings.h"
#include "reading/typed_value.h"

/* With fewer rows, grouping is quick whatever the scores are. */
#define MIN_UNGROUPED_ROWS 10000

/* Of envyfree.max_memory: the rest is for an estimate that is too low. */
#define MAX_UNGROUPED_SHARE 0.25

typedef struct Clauses
{
	StringInfoData select;
	StringInfoData group_by;
} Clauses;

static void
add_key(Clauses *clauses, const char *key, const char *shown)
{
	appendStringInfo(&clauses->group_by, "%s%s", clauses->group_by.len > 0 ? ", " : "", key);
	appendStringInfo(&clauses->select, "%s, ", shown);
}

/* Where the type holds two spellings equal, as citext does, each still gets cells of its own. */
static void
add_category(Clauses *clauses, const SourceColumn *column)
{
	const char *sql = column->sql;

	if (value_type_of(column).is_loose || type_is_rowtype(column->type))
		add_key(clauses, psprintf("%s, %s COLLATE pg_catalog.\"C\"", sql, column_as_text(column)),
		        sql);
	else
		add_key(clauses, sql, sql);
}

double
group_threshold(const GroupRequest *request)
{
	return request->prediction && request->prediction->type == FLOAT4OID
	           ? (float) request->threshold
	           : request->threshold;
}

static void
add_prediction(Clauses *clauses, const GroupRequest *request)
{
	const SourceColumn *column = request->prediction;

	if (request_keeps_scores(request))
		add_key(clauses, column->sql, column_as_float(column));
	else if (request_has_score(request))
	{
		const char *type = column->type == NUMERICOID ? "numeric" : "float8";
		char *bucket =
		    psprintf("pg_catalog.width_bucket(%s::pg_catalog.%s, '{%s,NaN}'::pg_catalog.%s[])",
		             column->sql, type, double_to_shortest_decimal(group_threshold(request)), type);

		add_key(clauses, bucket, bucket);
	}
	else
		add_category(clauses, column);
}

/* NaN sorts above all numbers. */
static void
add_has_weight(Clauses *clauses, const SourceColumn *column)
{
	char *test = psprintf("(%s OPERATOR(pg_catalog.<) 'NaN'::pg_catalog.%s)", column->sql,
	                      column->type == NUMERICOID ? "numeric" : "float8");

	add_key(clauses, test, test);
}

/* Where nearly every score differs, a GROUP BY takes most of the time and merges nothing. */
static bool
is_worth_grouping(const Source *source, const GroupRequest *request, size_t cell_size)
{
	if (!request->prediction || !request_keeps_scores(request) || source->kept || request->count ||
	    request->person)
		return true;

	double rows = plan_select(psprintf("SELECT FROM %s", source->sql)).rows;

	if (rows < MIN_UNGROUPED_ROWS ||
	    rows * (double) cell_size > MAX_UNGROUPED_SHARE * max_memory_bytes())
		return true;

	char *scores = psprintf("SELECT FROM %s GROUP BY %s", source->sql, request->prediction->sql);

	return plan_select(scores).rows < rows / 2;
}

static const char *
person_hash(const SourceColumn *column)
{
	return psprintf("pg_catalog.hashtextextended(%s COLLATE pg_catalog.\"C\", '0')",
	                column_as_text(column));
}

static const char *
rows_of(const Source *source, const GroupRequest *request)
{
	return request->filter ? psprintf("%s WHERE %s", source->sql, request->filter) : source->sql;
}

static const char *
count_is_valid(const char *count)
{
	return psprintf("(%s OPERATOR(pg_catalog.=) pg_catalog.floor(pg_catalog.abs(%s)))", count,
	                count);
}

/* The same columns as with GROUP BY, for cells of one row. */
static char *
ungrouped_query(const Source *source, Clauses *clauses, const GroupRequest *request,
                const char *count)
{
	StringInfo select = &clauses->select;
	ListCell *cell;

	if (count)
		appendStringInfo(select, "CASE WHEN %s THEN %s END", count_is_valid(count), count);
	else
		appendStringInfoString(select, "1::pg_catalog.int8");
	if (request->weight)
	{
		const char *weight = column_as_float(request->weight);
		const char *total =
		    count ? psprintf("pg_catalog.float8smaller(%s, '%g') OPERATOR(pg_catalog.*) %s", weight,
		                     MAX_WEIGHT, count)
		          : weight;

		appendStringInfo(select, ", %s, NULL, %s, %s, NULL", total, weight, weight);
	}
	foreach (cell, request->values.sql)
		appendStringInfo(select, ", %s", (char *) lfirst(cell));
	foreach (cell, request->chances)
		appendStringInfo(select, ", %s", column_as_float(lfirst(cell)));
	return psprintf("SELECT %s FROM %s%s", select->data, rows_of(source, request),
	                request->person ? psprintf(" ORDER BY %s", person_hash(request->person)) : "");
}

static void
append_weight_sums(StringInfo select, const SourceColumn *column, const char *count)
{
	const char *times = count ? psprintf(" OPERATOR(pg_catalog.*) %s", count) : "";
	const char *sql = column->sql;
	const char *weight = column_as_float(column);
	const char *square = psprintf("%s OPERATOR(pg_catalog.*) %s", weight, weight);

	/* No other type can hold a weight that takes a sum out of range. */
	if (column->type == FLOAT8OID || column->type == NUMERICOID)
	{
		square = psprintf(
		    "CASE WHEN %s OPERATOR(pg_catalog.>=) '%g' AND %s OPERATOR(pg_catalog.<=) '%g' "
		    "THEN %s END",
		    sql, MIN_SQUARED_WEIGHT, sql, MAX_WEIGHT, square);
		weight = psprintf("pg_catalog.float8smaller(%s, '%g')", weight, MAX_WEIGHT);
	}
	appendStringInfo(
	    select,
	    ", pg_catalog.sum(%s%s), pg_catalog.sum((%s)%s), "
	    "pg_catalog.min(%s)::pg_catalog.float8, pg_catalog.max(%s)::pg_catalog.float8, "
	    "pg_catalog.sum(%s) FILTER (WHERE %s OPERATOR(pg_catalog.=) '0')::pg_catalog.float8",
	    weight, times, square, times, sql, sql, count ? count : "1", sql);
}

char *
group_query(const Source *source, const GroupRequest *request, size_t cell_size)
{
	Clauses clauses;
	StringInfo select = &clauses.select;
	List *strata = request_strata(request);
	const char *count = request->count ? column_as_float(request->count) : NULL;
	ListCell *cell;

	initStringInfo(select);
	initStringInfo(&clauses.group_by);
	foreach (cell, strata)
		add_category(&clauses, lfirst(cell));
	foreach (cell, request->groups)
		add_category(&clauses, lfirst(cell));
	if (request->prediction)
		add_prediction(&clauses, request);
	if (request->label)
		add_category(&clauses, request->label);
	if (request->person)
		add_key(&clauses, request->person->sql, person_hash(request->person));
	if (request->weight)
		add_has_weight(&clauses, request->weight);

	if (request_keeps_rows(request) || !is_worth_grouping(source, request, cell_size))
		return ungrouped_query(source, &clauses, request, count);

	if (count)
		appendStringInfo(select,
		                 "CASE WHEN pg_catalog.bool_and(%s IS TRUE) THEN pg_catalog.sum(%s) END",
		                 count_is_valid(count), count);
	else
		appendStringInfoString(select, "pg_catalog.count(*)");
	if (request->weight)
		append_weight_sums(select, request->weight, count);
	return psprintf("SELECT %s FROM %s GROUP BY %s", select->data, rows_of(source, request),
	                clauses.group_by.data);
}
