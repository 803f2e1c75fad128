/*
 * The user's `source`: a table or view name, or one SELECT. Features write their own query over
 * source->sql, with every function, operator and type in it qualified by its schema.
 */
#ifndef ENVYFREE_PG_SOURCE_H
#define ENVYFREE_PG_SOURCE_H

#include "access/tupdesc.h"
#include "fmgr.h"
#include "nodes/parsenodes.h"
#include "utils/queryenvironment.h"

typedef struct Source
{
	const char *sql;    /* a FROM item with its alias */
	const char *alias;  /* quoted: a table's own name, else `source` */
	Oid relation;       /* InvalidOid for a SELECT */
	const char *select; /* of all its columns */
	Query *query;       /* the same, analysed */
	TupleDesc columns;

	/* source_keep() sets these. */
	const char *rescanned; /* a SELECT of the columns that are needed */
	EphemeralNamedRelation kept;
} Source;

typedef struct SourceColumn
{
	const char *name;     /* as the source spells it */
	const char *sql;      /* quoted, and qualified by the source's alias */
	const char *argument; /* the argument that named it, for errors */
	int position;         /* among the source's columns; -1 for a system column */
	Oid type;             /* with domains looked through */
	Oid collation;
} SourceColumn;

/* Checks and describes the source, without running it. */
extern Source *source_open(const char *text);

/*
 * Analyses a statement that will not be run, out of sight of other extensions' hooks. They trust
 * that every node's location lies in `text`, and here only the nodes that can be at fault need to.
 */
extern Query *analyse_privately(RawStmt *statement, const char *text);

extern RawStmt *parse_statement(const char *sql);

/* Until the caller pops `context`, a syntax error points into `query` instead of the statement. */
extern void push_query_context(ErrorContextCallback *context, const char *query);

/* Finds a column by its exact name, else as the only match in another letter case. */
extern SourceColumn *source_column(const Source *source, const char *name, const char *argument);

/* The column that a function's argument names. The second gives NULL for a NULL argument. */
extern SourceColumn *argument_column(FunctionCallInfo fcinfo, int position, const char *name,
                                     const Source *source);
extern SourceColumn *argument_optional_column(FunctionCallInfo fcinfo, int position,
                                              const char *name, const Source *source);

/* A table's column such as ctid, which only a model can name. */
extern SourceColumn *source_system_column(const Source *source, const char *name, Oid type);

/* Where a List of SourceColumns has the one of this exact name, or -1. */
extern int column_position(List *columns, const char *name);

/* source_column() for a List of names, none of which may find the same column as another. */
extern List *source_columns(const Source *source, List *names, const char *argument);

/* The column cast to float8[], float8 or text. The first two refuse what is not numeric. */
extern char *column_as_vector(const SourceColumn *column);
extern char *column_as_float(const SourceColumn *column);
extern char *column_as_text(const SourceColumn *column);

extern bool type_is_integer(Oid type);
extern bool type_is_number(Oid type);
extern bool type_is_string(Oid type);
[[noreturn]] extern void reject_column_type(const SourceColumn *column, const char *expected);

#endif
