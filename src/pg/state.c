#include "postgres.h"

#include "nodes/execnodes.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/settings.h"
#include "pg/state.h"

#define MAX_STATE_KINDS 32

/* Leaves room for the tuple that carries a state between processes. */
#define MAX_STATE_BYTES (MaxAllocSize - 1024 * 1024)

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

	StateHeader *state = palloc0(size);

	SET_VARSIZE(state, size);
	state->tag = kind->tag;
	return state;
}

void *
state_reserve(void *state, size_t size)
{
	size_t old_size = VARSIZE(state);

	if (likely(size <= old_size))
		return state;
	check_size(size);

	size_t most = (size_t) Min(max_memory_bytes(), MAX_STATE_BYTES);
	size_t new_size = Max(size, Min(2 * old_size, most));
	char *grown = palloc(new_size);

	memcpy(grown, state, old_size);
	memset(grown + old_size, 0, new_size - old_size);
	SET_VARSIZE(grown, new_size);
	return grown;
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
	return checked((StateHeader *) PG_DETOAST_DATUM(PG_GETARG_DATUM(position)), kind);
}

void *
state_for_update(FunctionCallInfo fcinfo, const StateKind *kind)
{
	if (PG_ARGISNULL(0))
		return NULL;

	struct varlena *state = (struct varlena *) PG_GETARG_POINTER(0);

	if (unlikely(VARATT_IS_EXTENDED(state) || !AggCheckCallContext(fcinfo, NULL)))
		state = pg_detoast_datum_copy(state);
	return checked((StateHeader *) state, kind);
}

Datum
state_combine(FunctionCallInfo fcinfo, const StateKind *kind,
              void *(*merge)(void *state, const void *other))
{
	void *state = state_for_update(fcinfo, kind);
	const void *other = state_read(fcinfo, 1, kind);

	if (state && other)
		PG_RETURN_POINTER(merge(state, other));
	if (!state && !other)
		PG_RETURN_NULL();
	PG_RETURN_POINTER(state ? state : other);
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
