/*
 * One call's reading of the user's columns: the words that it takes for unknown, and its notes on
 * what it merged or left out, which become one NOTICE each.
 */
#ifndef ENVYFREE_READING_READING_H
#define ENVYFREE_READING_READING_H

#include "pg/source.h"
#include "reading/spelling.h"

typedef struct Reading
{
	UnknownWords unknown;
	const char *schema;        /* the extension's, quoted */
	struct ColumnNotes *notes; /* a copy of a Reading shares them */
} Reading;

/* From a text[] argument. If it is NULL, or the function has no such argument, the defaults. */
extern UnknownWords argument_unknown(FunctionCallInfo fcinfo, int position);

/* Call it in a job. `unknown` is the position of that argument. */
extern Reading *reading_begin(FunctionCallInfo fcinfo, int unknown);

/* The `unknown` argument as SQL, for a query that calls one of our functions. */
extern char *reading_unknown_sql(const Reading *reading);

/*
 * A column of scores, weights or other amounts, as one of a number type in which NaN stands for
 * unknown. Text is parsed as the query runs. `expected` is for the error about any other type.
 */
extern const SourceColumn *reading_numbers(const Reading *reading, const SourceColumn *column,
                                           const char *expected);

/* `example` may be NULL. A column that is read twice is told of once. */
extern void reading_note_unknown(Reading *reading, const char *column, int64 rows,
                                 const char *example);
extern void reading_note_merged(Reading *reading, const char *column, int spellings,
                                const char *example, const char *shown_as);

extern void reading_notify(const Reading *reading);

#endif
