/* Runs libFuzzer inside a backend. A target is a SQL function of one bytea. */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "pg/compat.h"

/* An input may ask for long work, but that work has to answer a cancel. */
#define CANCEL_AFTER_MS 250
#define HUNG_AFTER_MS 10000

extern int LLVMFuzzerRunDriver(int *count, char ***arguments,
                               int (*run)(const uint8 *data, size_t size));

static Oid target;
static MemoryContext input_memory;

[[noreturn]] static void
fail(const char *message)
{
	fprintf(stderr, "fuzz: %s\n", message);
	abort();
}

static void
check_error(void)
{
	const ErrorData *error = CopyErrorData();

	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INTERNAL_ERROR ||
	    error->sqlerrcode == ERRCODE_ASSERT_FAILURE)
		fail(error->message);
	FlushErrorState();
}

static int
run_input(const uint8 *data, size_t size)
{
	ResourceOwner owner = CurrentResourceOwner;
	TimestampTz start = GetCurrentTimestamp();

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(input_memory);
	PG_TRY();
	{
		enable_timeout_after(STATEMENT_TIMEOUT, CANCEL_AFTER_MS);
		OidFunctionCall1(target, PointerGetDatum(cstring_to_text_with_len((char *) data, size)));
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(input_memory);
		check_error();
	}
	PG_END_TRY();
	disable_timeout(STATEMENT_TIMEOUT, false);
	QueryCancelPending = false;
	RollbackAndReleaseCurrentSubTransaction();
	CurrentResourceOwner = owner;
	MemoryContextReset(input_memory);
	if (TimestampDifferenceExceeds(start, GetCurrentTimestamp(), HUNG_AFTER_MS))
		fail("the input did not answer a cancel");
	return 0;
}

/* fuzz(target regproc, flags text) never returns: libFuzzer ends the process. */
PG_FUNCTION_INFO_V1(fuzz);
Datum
fuzz(PG_FUNCTION_ARGS)
{
	char *flags = TextDatumGetCString(PG_GETARG_DATUM(1));
	char **arguments = palloc0((strlen(flags) + 2) * sizeof(char *));
	int count = 0;

	arguments[count++] = "fuzz";
	for (char *flag = strtok(flags, " "); flag; flag = strtok(NULL, " "))
		arguments[count++] = flag;
	target = PG_GETARG_OID(0);
	input_memory = AllocSetContextCreate(CurrentMemoryContext, "input", ALLOCSET_DEFAULT_SIZES);
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&count, &arguments, run_input));
}

/* receive(bytea, NULL::type) reads a value as binary COPY does. */
PG_FUNCTION_INFO_V1(receive);
Datum
receive(PG_FUNCTION_ARGS)
{
	const bytea *bytes = PG_GETARG_BYTEA_PP(0);
	int size = (int) VARSIZE_ANY_EXHDR(bytes);
	StringInfoData message = {.data = palloc0(size + 1), .len = size, .maxlen = size + 1};
	Oid function, parameter;

	memcpy(message.data, VARDATA_ANY(bytes), size);
	getTypeBinaryInputInfo(get_fn_expr_argtype(fcinfo->flinfo, 1), &function, &parameter);
	return OidReceiveFunctionCall(function, &message, parameter, -1);
}
