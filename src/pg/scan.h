/* Running a query over a source: read-only, with the caller's rights, and streaming its rows. */
#ifndef ENVYFREE_PG_SCAN_H
#define ENVYFREE_PG_SCAN_H

#include "executor/tuptable.h"
#include "nodes/params.h"

#include "pg/source.h"

/*
 * Gets each row in tts_values and tts_isnull. It may run in parallel mode, so it can only
 * accumulate. The current memory context is emptied after each row.
 */
typedef void (*RowHandler)(TupleTableSlot *row, void *context);

typedef struct SourceScan
{
	const char *query;
	ParamListInfo parameters; /* or NULL */
	RowHandler handle_row;
	void *context;
	bool first_column_is_id; /* so that the handler's errors can name the row */
} SourceScan;

extern void source_scan(const Source *source, const SourceScan *scan);

#endif
