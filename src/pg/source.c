#include "postgres.h"

#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "parser/parse_coerce.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "pg/arguments.h"
#include "pg/source.h"
#include "pg/text.h"

[[noreturn]] static void
reject_source(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("source %s", problem),
	        errhint("Pass the name of a table or view, or one SELECT."));
}

static void
point_into_query(void *query)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(query);
	}
	/* A view's own names were resolved when it was made. Those in our arguments are only text. */
	if (InSecurityRestrictedOperation() &&
	    (geterrcode() == ERRCODE_UNDEFINED_TABLE || geterrcode() == ERRCODE_UNDEFINED_FUNCTION))
		errhint("In a materialized view, give each name in a source or model its schema.");
}

void
push_query_context(ErrorContextCallback *context, const char *query)
{
	*context = (ErrorContextCallback){error_context_stack, point_into_query, (void *) query};
	error_context_stack = context;
}

RawStmt *
parse_statement(const char *sql)
{
	List *statements = raw_parser(sql, RAW_PARSE_DEFAULT);

	if (list_length(statements) != 1)
		reject_source(statements == NIL ? "is empty" : "holds more than one statement");
	return linitial(statements);
}

Query *
analyse_privately(RawStmt *statement, const char *text)
{
	ParseState *parser = make_parsestate(NULL);

	parser->p_sourcetext = text;

	Query *query = transformTopLevelStmt(parser, statement);

	free_parsestate(parser);
	return query;
}

/* Checks that `sql` is a lone SELECT, and leaves out what lies around it. */
static void
read_select(Source *source, const char *sql)
{
	RawStmt *statement = parse_statement(sql);
	const char *start = sql + statement->stmt_location;

	if (!IsA(statement->stmt, SelectStmt))
		reject_source("is not a SELECT");
	source->query = analyse_privately(statement, sql);
	if (source->query->commandType != CMD_SELECT || source->query->hasModifyingCTE)
		reject_source("must not write");
	source->select = statement->stmt_len > 0 ? pnstrdup(start, statement->stmt_len) : start;
	source->columns = ExecCleanTypeFromTL(source->query->targetList);
}

/* The relation that `text` names, or InvalidOid if it has the form of a query. */
static Oid
find_relation(const char *text)
{
	List *parts;
	List *names = NIL;
	ListCell *cell;

	/* A query needs no spaces, as in VALUES(1). */
	if (!SplitIdentifierString(pstrdup(text), '.', &parts) || parts == NIL ||
	    (!strchr(text, '"') && strpbrk(text, "(*")))
		return InvalidOid;
	foreach (cell, parts)
		names = lappend(names, makeString(lfirst(cell)));
	return RangeVarGetRelid(makeRangeVarFromNameList(names), AccessShareLock, false);
}

Source *
source_open(const char *text)
{
	Source *source = palloc0(sizeof(Source));
	ErrorContextCallback context;

	push_query_context(&context, text);
	source->relation = find_relation(text);
	if (OidIsValid(source->relation))
	{
		char *name = get_rel_name(source->relation);
		char *schema = get_namespace_name(get_rel_namespace(source->relation));

		source->alias = quote_identifier(name);
		source->sql = quote_qualified_identifier(schema, name);
		read_select(source, psprintf("SELECT * FROM %s", source->sql));
	}
	else
	{
		read_select(source, text);
		source->alias = "source";
		/* The line break ends a trailing comment. */
		source->sql = psprintf("(%s\n) AS source", source->select);
	}
	error_context_stack = context.previous;
	return source;
}

static const char *
column_name(const Source *source, int position)
{
	return NameStr(TupleDescAttr(source->columns, position)->attname);
}

static int
count_matches(const Source *source, const char *name, bool exact, int *position)
{
	const char *wanted = exact ? name : fold_case(name);
	int matches = 0;

	for (int i = 0; i < source->columns->natts; i++)
		if (strcmp(wanted, exact ? column_name(source, i) : fold_case(column_name(source, i))) == 0)
		{
			*position = i;
			matches++;
		}
	return matches;
}

[[noreturn]] static void
reject_column_name(const Source *source, const char *name, const char *argument, bool ambiguous)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < source->columns->natts; i++)
		appendStringInfo(&names, "%s\"%s\"", i > 0 ? ", " : "", column_name(source, i));
	ereport(ERROR, errcode(ambiguous ? ERRCODE_AMBIGUOUS_COLUMN : ERRCODE_UNDEFINED_COLUMN),
	        errmsg("source has %s column \"%s\" for %s", ambiguous ? "more than one" : "no", name,
	               argument),
	        errdetail("Its columns are %s.", names.data),
	        errhint("Name one of them in %s, or pass a SELECT that has the column.", argument));
}

static SourceColumn *
make_column(const Source *source, const char *name, const char *argument, int position, Oid type)
{
	SourceColumn *column = palloc(sizeof(SourceColumn));

	*column = (SourceColumn){name, psprintf("%s.%s", source->alias, quote_identifier(name)),
	                         argument, position, getBaseType(type)};
	if (position >= 0)
		column->collation = TupleDescAttr(source->columns, position)->attcollation;
	return column;
}

SourceColumn *
source_column(const Source *source, const char *name, const char *argument)
{
	int position = 0;
	int matches = count_matches(source, name, true, &position);

	if (matches == 0)
		matches = count_matches(source, name, false, &position);
	if (matches != 1)
		reject_column_name(source, name, argument, matches > 1);
	return make_column(source, column_name(source, position), argument, position,
	                   TupleDescAttr(source->columns, position)->atttypid);
}

SourceColumn *
argument_column(FunctionCallInfo fcinfo, int position, const char *name, const Source *source)
{
	return source_column(source, argument_text(fcinfo, position, name), name);
}

SourceColumn *
argument_optional_column(FunctionCallInfo fcinfo, int position, const char *name,
                         const Source *source)
{
	/* A call lacks a new argument until ALTER EXTENSION UPDATE. */
	return argument_is_given(fcinfo, position) ? argument_column(fcinfo, position, name, source)
	                                           : NULL;
}

SourceColumn *
source_system_column(const Source *source, const char *name, Oid type)
{
	return make_column(source, name, "model", -1, type);
}

int
column_position(List *columns, const char *name)
{
	for (int i = 0; i < list_length(columns); i++)
		if (strcmp(((SourceColumn *) list_nth(columns, i))->name, name) == 0)
			return i;
	return -1;
}

List *
source_columns(const Source *source, List *names, const char *argument)
{
	List *columns = NIL;

	for (int i = 0; i < list_length(names); i++)
	{
		SourceColumn *column = source_column(source, list_nth(names, i), argument);

		if (column_position(columns, column->name) >= 0)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
			        errmsg("%s names column \"%s\" twice", argument, column->name),
			        errhint("Give each name once."));
		columns = lappend(columns, column);
	}
	return columns;
}

bool
type_is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

bool
type_is_number(Oid type)
{
	return type_is_integer(type) || type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
}

bool
type_is_string(Oid type)
{
	return TypeCategory(type) == TYPCATEGORY_STRING;
}

void
reject_column_type(const SourceColumn *column, const char *expected)
{
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
	        errmsg("%s must be %s, but column \"%s\" has type %s", column->argument, expected,
	               column->name, format_type_be(column->type)),
	        errhint("Pass a SELECT that casts the column."));
}

/*
 * A type's owner can give it a cast function. Reading the table would not run that, so nor do we.
 */
static char *
cast_column(const SourceColumn *column, Oid type, const char *type_name)
{
	const char *value = column->sql;
	Oid function;

	if (find_coercion_pathway(type, column->type, COERCION_EXPLICIT, &function) ==
	        COERCION_PATH_FUNC &&
	    function >= FirstNormalObjectId)
		value = psprintf("(CASE WHEN pg_catalog.num_nulls(%s) OPERATOR(pg_catalog.=) 0 "
		                 "THEN pg_catalog.concat(%s) END)",
		                 value, value);
	return psprintf("%s::pg_catalog.%s", value, type_name);
}

char *
column_as_vector(const SourceColumn *column)
{
	Oid element = get_element_type(column->type);

	if (!OidIsValid(element) || !type_is_number(getBaseType(element)))
		reject_column_type(column, "an array of numbers");
	return cast_column(column, FLOAT8ARRAYOID, "float8[]");
}

char *
column_as_float(const SourceColumn *column)
{
	if (!type_is_number(column->type))
		reject_column_type(column, "a number");
	return cast_column(column, FLOAT8OID, "float8");
}

char *
column_as_text(const SourceColumn *column)
{
	return cast_column(column, TEXTOID, "text");
}
