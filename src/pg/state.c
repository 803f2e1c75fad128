#include "postgres.h"

#include "nodes/execnodes.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/expandeddatum.h"
#include "utils/memutils.h"

#include "base/work.h"
#include "pg/settings.h"
#include "pg/state.h"

#define MAX_STATE_KINDS 32

/* Leaves room for the tuple that carries a state between processes. */
#define MAX_STATE_BYTES (MaxAllocSize - 1024 * 1024)

/*
 * The executor copies a state whenever it moves. A large one therefore gets a memory context of
 * its own and is handed over as an expanded datum, which grows without being copied.
 */
#define LARGE_STATE_BYTES (256 * 1024)
#define LARGE_STATE_STEP (32 * 1024)

typedef struct LargeState
{
	ExpandedObjectHeader header;
	StateHeader *flat;
} LargeState;

static const char large_context_name[] = "envyfree state";

static const StateKind *kinds[MAX_STATE_KINDS];
static int kind_count;

void
state_register(const StateKind *kind)
{
	Assert(kind_count < MAX_STATE_KINDS);
	kinds[kind_count++] = kind;
}

static void
check_size(size_t size)
{
	check_memory((double) size);
	if (size > MAX_STATE_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("an aggregate's state cannot exceed 1 GB"),
		        errhint("Use a function that takes a source, or fewer rows with TABLESAMPLE."));
}

void *
state_new(const StateKind *kind, size_t size)
{
	check_size(size);

	StateHeader *state = work_zero(palloc(size), size);

	SET_VARSIZE(state, size);
	state->tag = kind->tag;
	return state;
}

static bool
is_large(void *state)
{
	return VARSIZE(state) >= LARGE_STATE_BYTES &&
	       GetMemoryChunkContext(state)->name == large_context_name;
}

/* Pages beyond VARSIZE are never touched, so doubling costs only addresses. */
static size_t
large_capacity(size_t size)
{
	return pg_nextpower2_64(size);
}

void *
state_reserve(void *state, size_t size)
{
	size_t old_size = VARSIZE(state);
	char *grown = state;

	if (likely(size <= old_size))
		return state;
	check_size(size);
	size = Max(size, Min(2 * old_size, old_size + LARGE_STATE_STEP));
	if (size < LARGE_STATE_BYTES)
		grown = memcpy(palloc(size), state, old_size);
	else if (!is_large(state))
	{
		MemoryContext memory = AllocSetContextCreateInternal(
		    CurrentMemoryContext, large_context_name, ALLOCSET_SMALL_SIZES);

		grown = memcpy(MemoryContextAllocHuge(memory, large_capacity(size)), state, old_size);
	}
	else if (size > large_capacity(old_size))
		grown = repalloc_huge(state, large_capacity(size));
	work_zero(grown + old_size, size - old_size);
	SET_VARSIZE(grown, size);
	return grown;
}

static Size
flat_size(ExpandedObjectHeader *large)
{
	return VARSIZE(((LargeState *) large)->flat);
}

static void
flatten(ExpandedObjectHeader *large, void *result, Size size)
{
	memcpy(result, ((LargeState *) large)->flat, size);
}

static inline LargeState *
large_argument(FunctionCallInfo fcinfo, int position)
{
	if (PG_ARGISNULL(position) || !VARATT_IS_EXTERNAL_EXPANDED(PG_GETARG_POINTER(position)))
		return NULL;
	return (LargeState *) DatumGetEOHP(PG_GETARG_DATUM(position));
}

Datum
state_result(FunctionCallInfo fcinfo, void *state)
{
	static const ExpandedObjectMethods methods = {flat_size, flatten};
	MemoryContext aggregate_memory;

	if (!is_large(state) || !AggCheckCallContext(fcinfo, &aggregate_memory))
		return PointerGetDatum(state);

	MemoryContext memory = GetMemoryChunkContext(state);
	LargeState *large = large_argument(fcinfo, 0);

	if (!large || large->header.eoh_context != memory)
	{
		large = MemoryContextAlloc(memory, sizeof(LargeState));
		EOH_init_header(&large->header, &methods, memory);
		MemoryContextSetParent(memory, aggregate_memory);
	}
	large->flat = state;
	return EOHPGetRWDatum(&large->header);
}

static inline StateHeader *
checked(StateHeader *state, const StateKind *kind)
{
	if (unlikely(state->tag != kind->tag))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the aggregate state belongs to another aggregate"),
		        errhint("Call the aggregate, not its support functions."));
	return state;
}

const void *
state_read(FunctionCallInfo fcinfo, int position, const StateKind *kind)
{
	if (PG_ARGISNULL(position))
		return NULL;

	LargeState *large = large_argument(fcinfo, position);

	return checked(large ? large->flat : (StateHeader *) PG_GETARG_VARLENA_P(position), kind);
}

void *
state_for_update(FunctionCallInfo fcinfo, const StateKind *kind)
{
	if (PG_ARGISNULL(0))
		return NULL;

	struct varlena *state = (struct varlena *) PG_GETARG_POINTER(0);
	bool in_aggregate = AggCheckCallContext(fcinfo, NULL);

	if (VARATT_IS_EXTERNAL_EXPANDED_RW(state) && in_aggregate)
		return checked(large_argument(fcinfo, 0)->flat, kind);
	if (unlikely(VARATT_IS_EXTENDED(state) || !in_aggregate))
		state = pg_detoast_datum_copy(state);
	return checked((StateHeader *) state, kind);
}

Datum
state_combine(FunctionCallInfo fcinfo, const StateKind *kind,
              void *(*merge)(void *state, const void *other))
{
	void *state = state_for_update(fcinfo, kind);
	const void *other = state_read(fcinfo, 1, kind);

	if (state)
		return state_result(fcinfo, other ? merge(state, other) : state);
	if (!other)
		PG_RETURN_NULL();
	PG_RETURN_POINTER(other);
}

int64
state_add_counts(int64 a, int64 b)
{
	if (a + b > STATE_MAX_COUNT)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("the aggregate states count too many rows"));
	return a + b;
}

/* A state travels as bytea does, and is checked on arrival. */
static Datum
validated(Datum bytes)
{
	StateHeader *state = (StateHeader *) DatumGetPointer(bytes);
	size_t size = VARSIZE(state);

	for (int i = 0; i < kind_count; i++)
		if (size >= kinds[i]->min_size && state->tag == kinds[i]->tag &&
		    kinds[i]->is_valid(state, size))
			return bytes;
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
	        errmsg("invalid aggregate state"),
	        errhint("Every server must run the same version of envyfree."));
}

PG_FUNCTION_INFO_V1(envyfree_state_in);
Datum
envyfree_state_in(PG_FUNCTION_ARGS)
{
	return validated(DirectFunctionCall1(byteain, PG_GETARG_DATUM(0)));
}

PG_FUNCTION_INFO_V1(envyfree_state_out);
Datum
envyfree_state_out(PG_FUNCTION_ARGS)
{
	return byteaout(fcinfo);
}

PG_FUNCTION_INFO_V1(envyfree_state_recv);
Datum
envyfree_state_recv(PG_FUNCTION_ARGS)
{
	return validated(bytearecv(fcinfo));
}

PG_FUNCTION_INFO_V1(envyfree_state_send);
Datum
envyfree_state_send(PG_FUNCTION_ARGS)
{
	return byteasend(fcinfo);
}
