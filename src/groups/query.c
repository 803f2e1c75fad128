#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "lib/stringinfo.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "groups/cells.h"
#include "groups/query.h"
#include "pg/group_keys.h"
#include "pg/planner.h"
#include "pg/settings.h"

/* With fewer rows, grouping is quick whatever the scores are. */
#define MIN_UNGROUPED_ROWS 10000

/* Of envyfree.max_memory: the rest is for an estimate that is too low. */
#define MAX_UNGROUPED_SHARE 0.25

typedef struct Clauses
{
	const Source *source;
	StringInfoData select;
	StringInfoData group_by;
	bool needs_grouping;
} Clauses;

static void
add_key(Clauses *clauses, const char *key, const char *shown)
{
	appendStringInfo(&clauses->group_by, "%s%s", clauses->group_by.len > 0 ? ", " : "", key);
	appendStringInfo(&clauses->select, "%s, ", shown);
}

/* Whether values that are equal also have the same text, from column_as_group(). */
static bool
has_one_spelling(const Source *source, const SourceColumn *column)
{
	Oid type = column->type;

	if (type != TEXTOID && type != VARCHAROID && type != BPCHAROID)
		return type == BOOLOID || type_is_number(type) || type == DATEOID || type == UUIDOID ||
		       type == TIMESTAMPOID || type == TIMESTAMPTZOID || type_is_enum(type);

	Oid collation = TupleDescAttr(source->columns, column->position)->attcollation;

	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

/* Groups by the column itself, so that only each cell, not each row, is turned into text. */
static void
add_category(Clauses *clauses, const SourceColumn *column)
{
	const char *sql = column->sql;
	const char *as_text = column_as_group(column);

	if (has_one_spelling(clauses->source, column))
		add_key(clauses, sql, as_text);
	else if (OidIsValid(lookup_type_cache(column->type, TYPECACHE_EQ_OPR)->eq_opr))
	{
		/* As with citext: every cell of a group must get the same one of its spellings. */
		add_key(clauses, sql,
		        psprintf("pg_catalog.min(pg_catalog.min(%s COLLATE pg_catalog.\"C\")) "
		                 "OVER (PARTITION BY %s)",
		                 as_text, sql));
		clauses->needs_grouping = true;
	}
	else
		add_key(clauses, as_text, as_text);
}

double
group_threshold(const GroupRequest *request)
{
	return request->prediction->type == FLOAT4OID ? (float) request->threshold : request->threshold;
}

static void
add_prediction(Clauses *clauses, const GroupRequest *request)
{
	const SourceColumn *column = request->prediction;

	if (request_keeps_scores(request))
		add_key(clauses, column->sql, column_as_float(column));
	else if (request_has_score(request))
	{
		char *selected = psprintf("(%s OPERATOR(pg_catalog.>=) '%s'::pg_catalog.%s)", column->sql,
		                          double_to_shortest_decimal(group_threshold(request)),
		                          column->type == NUMERICOID ? "numeric" : "float8");

		add_key(clauses, selected, psprintf("%s::pg_catalog.text", selected));
	}
	else
		add_category(clauses, column);
}

/* Where nearly every score differs, a GROUP BY takes most of the time and merges nothing. */
static bool
is_worth_grouping(const Source *source, const GroupRequest *request)
{
	if (!request_keeps_scores(request) || source->kept)
		return true;

	double rows = plan_select(psprintf("SELECT FROM %s", source->sql)).rows;

	if (rows < MIN_UNGROUPED_ROWS || rows * sizeof(Cell) > MAX_UNGROUPED_SHARE * max_memory_bytes())
		return true;

	char *scores = psprintf("SELECT FROM %s GROUP BY %s", source->sql, request->prediction->sql);

	return plan_select(scores).rows < rows / 2;
}

/* The same columns as with GROUP BY, for cells of one row. */
static char *
ungrouped_query(Clauses *clauses, const GroupRequest *request)
{
	appendStringInfoString(&clauses->select, "1::pg_catalog.int8");
	if (request->weight)
	{
		const char *weight = column_as_float(request->weight);

		appendStringInfo(&clauses->select,
		                 ", pg_catalog.num_nonnulls(%s)::pg_catalog.int8, %s, NULL, %s, %s",
		                 request->weight->sql, weight, weight, weight);
	}
	return psprintf("SELECT %s FROM %s", clauses->select.data, clauses->source->sql);
}

static void
append_weight_sums(StringInfo select, const SourceColumn *column)
{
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
	appendStringInfo(select,
	                 ", pg_catalog.count(%s), pg_catalog.sum(%s), pg_catalog.sum(%s), "
	                 "pg_catalog.min(%s)::pg_catalog.float8, pg_catalog.max(%s)::pg_catalog.float8",
	                 sql, weight, square, sql, sql);
}

char *
group_query(const Source *source, const GroupRequest *request)
{
	Clauses clauses = {source};
	StringInfo select = &clauses.select;
	ListCell *cell;

	initStringInfo(select);
	initStringInfo(&clauses.group_by);
	foreach (cell, request->within)
		add_category(&clauses, lfirst(cell));
	foreach (cell, request->groups)
		add_category(&clauses, lfirst(cell));
	add_prediction(&clauses, request);
	if (request->label)
		add_category(&clauses, request->label);

	if (!clauses.needs_grouping && !is_worth_grouping(source, request))
		return ungrouped_query(&clauses, request);

	appendStringInfoString(select, "pg_catalog.count(*)");
	if (request->weight)
		append_weight_sums(select, request->weight);
	if (request_has_score(request) && !request_keeps_scores(request))
		appendStringInfo(select, ", pg_catalog.max(%s)::pg_catalog.float8",
		                 request->prediction->sql);
	return psprintf("SELECT %s FROM %s GROUP BY %s", select->data, source->sql,
	                clauses.group_by.data);
}
