#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "pg/scan.h"
#include "pg/settings.h"

#define KEPT_ROWS_NAME "envyfree_kept_rows"

/* Unlike a cursor or a row limit, a receiver of our own keeps the query's parallel workers. */
typedef struct Receiver
{
	DestReceiver base;
	const SourceScan *scan;
	MemoryContext row_memory;
	TupleTableSlot *row;
} Receiver;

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
}

void
scan_push_query_context(ErrorContextCallback *context, const char *query)
{
	*context = (ErrorContextCallback){error_context_stack, point_into_query, (void *) query};
	error_context_stack = context;
}

/* Ids are bigint or text, whose output functions are safe to call during an error. */
static void
name_the_row(void *argument)
{
	TupleTableSlot *row = ((Receiver *) argument)->row;
	Oid output;
	bool is_varlena;

	if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION || row->tts_isnull[0])
		return;
	getTypeOutputInfo(TupleDescAttr(row->tts_tupleDescriptor, 0)->atttypid, &output, &is_varlena);
	errdetail("The row with id %s is the first with this fault.",
	          OidOutputFunctionCall(output, row->tts_values[0]));
}

static bool
receive_row(TupleTableSlot *row, DestReceiver *self)
{
	Receiver *receiver = (Receiver *) self;
	const SourceScan *scan = receiver->scan;
	ErrorContextCallback *outer = error_context_stack;
	ErrorContextCallback naming = {NULL, name_the_row, receiver};

	slot_getallattrs(row);

	MemoryContext executor_memory = MemoryContextSwitchTo(receiver->row_memory);

	/* The handler's errors are about the user's data: our query's text would only distract. */
	receiver->row = row;
	error_context_stack = scan->first_column_is_id ? &naming : NULL;
	scan->handle_row(row, scan->context);
	error_context_stack = outer;

	MemoryContextSwitchTo(executor_memory);
	MemoryContextReset(receiver->row_memory);
	return true;
}

static void
start_receiving(DestReceiver *self, int operation, TupleDesc columns)
{
}

static void
stop_receiving(DestReceiver *self)
{
}

void
source_scan(const Source *source, const SourceScan *scan)
{
	Receiver receiver = {
	    .base = {receive_row, start_receiving, stop_receiving, stop_receiving, DestTuplestore},
	    .scan = scan,
	    .row_memory =
	        AllocSetContextCreate(CurrentMemoryContext, "envyfree row", ALLOCSET_DEFAULT_SIZES)};
	SPIExecuteOptions options = {
	    .params = scan->parameters, .read_only = true, .dest = &receiver.base};
	bool was_read_only = XactReadOnly;

	SPI_connect();
	if (source->kept)
		SPI_register_relation(source->kept);

	/* SPI's read_only does not stop a volatile function from writing; this does. */
	XactReadOnly = true;
	PG_TRY();
	{
		int status = SPI_execute_extended(scan->query, &options);

		if (status < 0)
			elog(ERROR, "could not read the source: %s", SPI_result_code_string(status));
	}
	PG_FINALLY();
	{
		XactReadOnly = was_read_only;
	}
	PG_END_TRY();
	SPI_finish();
	MemoryContextDelete(receiver.row_memory);
}

static void
keep_row(TupleTableSlot *row, void *rows)
{
	tuplestore_puttupleslot(rows, row);
}

static bool
has_column(List *columns, const char *name)
{
	ListCell *cell;

	foreach (cell, columns)
		if (strcmp(((SourceColumn *) lfirst(cell))->name, name) == 0)
			return true;
	return false;
}

void
source_keep(Source *source, List *columns)
{
	if (source->rereadable)
		return;

	List *positions = NIL;

	for (int i = 0; i < source->columns->natts; i++)
		if (has_column(columns, NameStr(TupleDescAttr(source->columns, i)->attname)))
			positions = lappend_int(positions, i + 1);

	TupleDesc kept_columns = CreateTemplateTupleDesc(list_length(positions));
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < kept_columns->natts; i++)
	{
		TupleDescCopyEntry(kept_columns, i + 1, source->columns, list_nth_int(positions, i));
		appendStringInfo(&list, "%s%s", i > 0 ? ", " : "",
		                 quote_identifier(NameStr(TupleDescAttr(kept_columns, i)->attname)));
	}

	Tuplestorestate *rows = tuplestore_begin_heap(false, false, spill_memory_kb());
	EphemeralNamedRelation kept = palloc0(sizeof(EphemeralNamedRelationData));

	source_scan(source,
	            &(SourceScan){.query = psprintf("SELECT %s FROM %s", list.data, source->sql),
	                          .handle_row = keep_row,
	                          .context = rows});
	kept->md.name = KEPT_ROWS_NAME;
	kept->md.tupdesc = kept_columns;
	kept->md.enrtype = ENR_NAMED_TUPLESTORE;
	kept->md.enrtuples = (double) tuplestore_tuple_count(rows);
	kept->reldata = rows;
	source->kept = kept;
	source->columns = kept_columns;
	source->sql = psprintf(KEPT_ROWS_NAME " AS %s", source->alias);
	source->rereadable = true;
}

void
source_close(Source *source)
{
	if (source->kept)
		tuplestore_end(source->kept->reldata);
	source->kept = NULL;
}
