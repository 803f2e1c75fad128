#include "postgres.h"

#include "access/xact.h"

#include "pg/read_only.h"

/* It differs from the last one only if something was written since. */
static CommandId
next_command(void)
{
	if (!IsInParallelMode())
		CommandCounterIncrement();
	return GetCurrentCommandId(false);
}

void
run_read_only(void (*work)(void *context), void *context)
{
	CommandId command = next_command();
	bool was_read_only = XactReadOnly;

	/* SPI's read_only does not stop a volatile function from writing; this does. */
	XactReadOnly = true;
	PG_TRY();
	{
		work(context);
	}
	PG_FINALLY();
	{
		XactReadOnly = was_read_only;
	}
	PG_END_TRY();

	/* A read-only transaction lets these two pass. The error undoes them. */
	if (next_command() != command)
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
		        errmsg("a source or model must not write"),
		        errdetail("It changed a temporary table or a large object."),
		        errhint("Store its rows in a table first, and pass that."));
}
