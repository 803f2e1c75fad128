#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "lib/stringinfo.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "groups/query.h"

typedef struct Clauses
{
	const Source *source;
	StringInfoData select;
	StringInfoData group_by;
} Clauses;

static void
add_key(Clauses *clauses, const char *key, const char *shown)
{
	appendStringInfo(&clauses->group_by, "%s%s", clauses->group_by.len > 0 ? ", " : "", key);
	appendStringInfo(&clauses->select, "%s, ", shown);
}

/* Whether values that are equal also have the same text. */
static bool
has_one_spelling(const Source *source, const SourceColumn *column)
{
	Oid type = column->type;

	if (type != TEXTOID && type != VARCHAROID && type != BPCHAROID)
		return type == BOOLOID || type_is_integer(type) || type == DATEOID || type == UUIDOID ||
		       type == TIMESTAMPOID || type == TIMESTAMPTZOID || type_is_enum(type);

	for (int i = 0; i < source->columns->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(source->columns, i);

		if (strcmp(NameStr(attribute->attname), column->name) == 0 &&
		    OidIsValid(attribute->attcollation))
			return get_collation_isdeterministic(attribute->attcollation);
	}
	return true;
}

/* Groups by the column itself, so that only each cell, not each row, is turned into text. */
static void
add_category(Clauses *clauses, const SourceColumn *column)
{
	const char *sql = column->sql;
	const char *as_text = column_as_text(column);

	if (has_one_spelling(clauses->source, column))
		add_key(clauses, sql, as_text);
	else if (column->type == NUMERICOID)
		add_key(clauses, sql, psprintf("pg_catalog.trim_scale(%s)::pg_catalog.text", sql));
	else if (column->type == FLOAT4OID || column->type == FLOAT8OID)
		/* Adding 0 turns -0 into 0. */
		add_key(clauses, sql, psprintf("(%s OPERATOR(pg_catalog.+) '0')::pg_catalog.text", sql));
	else if (OidIsValid(lookup_type_cache(column->type, TYPECACHE_EQ_OPR)->eq_opr))
		/* As with citext: every cell of a group must get the same one of its spellings. */
		add_key(clauses, sql,
		        psprintf("pg_catalog.min(pg_catalog.min(%s COLLATE pg_catalog.\"C\")) "
		                 "OVER (PARTITION BY %s)",
		                 as_text, sql));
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

	appendStringInfoString(select, "pg_catalog.count(*)");
	if (request->weight)
	{
		const char *weight = column_as_float(request->weight);

		appendStringInfo(select,
		                 ", pg_catalog.count(%s), pg_catalog.sum(%s), "
		                 "pg_catalog.sum(%s OPERATOR(pg_catalog.*) %s), "
		                 "pg_catalog.min(%s)::pg_catalog.float8",
		                 request->weight->sql, weight, weight, weight, request->weight->sql);
	}
	if (request_has_score(request) && !request_keeps_scores(request))
		appendStringInfo(select, ", pg_catalog.max(%s)::pg_catalog.float8",
		                 request->prediction->sql);
	return psprintf("SELECT %s FROM %s GROUP BY %s", select->data, source->sql,
	                clauses.group_by.data);
}
