#include "postgres.h"

#include "executor/spi.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/base/work.h"
#include "pg/read_only.h"
#include "pg/scan.h"

/* Unlike a cursor or a row limit, a receiver of our own keeps the query's parallel workers. */
typedef struct Receiver
{
	DestReceiver base;
	const SourceScan *scan;
	MemoryContext row_memory;
	ErrorContextCallback *callers_context;
	TupleTableSlot *row;
} Receiver;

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
	ErrorContextCallback *querys_context = error_context_stack;
	ErrorContextCallback naming = {receiver->callers_context, name_the_row, receiver};

	slot_getallattrs(row);

	MemoryContext executor_memory = MemoryContextSwitchTo(receiver->row_memory);

	/* The handler's errors are about the user's data: our query's text would only distract. */
	receiver->row = row;
	error_context_stack = scan->first_column_is_id ? &naming : naming.previous;
	scan->handle_row(row, scan->context);
	work_check_interrupts();
	error_context_stack = querys_context;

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

static void
execute(void *context)
{
	Receiver *receiver = context;
	SPIExecuteOptions options = {
	    .params = receiver->scan->parameters, .read_only = true, .dest = &receiver->base};
	int status = SPI_execute_extended(receiver->scan->query, &options);

	if (status < 0)
		elog(ERROR, "could not read the source: %s", SPI_result_code_string(status));
}

void
source_scan(const Source *source, const SourceScan *scan)
{
	Receiver receiver = {
	    .base = {receive_row, start_receiving, stop_receiving, stop_receiving, DestTuplestore},
	    .scan = scan,
	    .row_memory =
	        AllocSetContextCreate(CurrentMemoryContext, "envyfree row", ALLOCSET_DEFAULT_SIZES),
	    .callers_context = error_context_stack};

	SPI_connect();
	if (source->kept)
		SPI_register_relation(source->kept);
	run_read_only(execute, &receiver);
	SPI_finish();
	MemoryContextDelete(receiver.row_memory);
}
