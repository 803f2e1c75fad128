/* Building result rows, a column at a time. Undefined values become NULL here. */
#ifndef ENVYFREE_PG_RESULT_H
#define ENVYFREE_PG_RESULT_H

#include "fmgr.h"
#include "nodes/pg_list.h"
#include "utils/tuplestore.h"

#include "core/stats/intervals.h"

#define RESULT_MAX_COLUMNS 24

typedef struct ResultBuilder
{
	TupleDesc columns;
	Tuplestorestate *rows; /* NULL for a single record */
	int filled;
	Datum values[RESULT_MAX_COLUMNS];
	bool nulls[RESULT_MAX_COLUMNS];
} ResultBuilder;

/* For a function that returns a set: end each row with result_end_row(), and return (Datum) 0. */
extern void result_begin_set(ResultBuilder *result, FunctionCallInfo fcinfo);
extern void result_end_row(ResultBuilder *result);

/* For a function that returns one record. */
extern void result_begin_record(ResultBuilder *result, FunctionCallInfo fcinfo);
extern Datum result_end_record(ResultBuilder *result);

/* False once a row is full, as it is sooner before ALTER EXTENSION UPDATE adds columns. */
static inline bool
result_has_more_columns(const ResultBuilder *result)
{
	return result->filled < result->columns->natts;
}

extern void result_add_null(ResultBuilder *result);
extern void result_add_datum(ResultBuilder *result, Datum value);
extern void result_add_integer(ResultBuilder *result, int64 value); /* integer or bigint */
extern void result_add_interval(ResultBuilder *result, Range interval);
extern void result_add_names(ResultBuilder *result, List *names); /* C strings, as text[] */

/* NaN and NULL pointers become NULL. These allocate in the current context. */
extern void result_add_float(ResultBuilder *result, double value);
extern void result_add_text(ResultBuilder *result, const char *value);
extern void result_add_pointer(ResultBuilder *result, const void *varlena);

#endif
