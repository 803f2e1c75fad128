#include "postgres.h"

#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/expandeddatum.h"
#include "utils/memutils.h"

#include "core/base/work.h"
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
	size_t capacity;
	size_t counted_bytes;
	MemoryContextCallback on_free;
} LargeState;

/*
 * The leader of a parallel aggregate holds its own part twice, the parts of two workers, and the
 * whole that they are merged into. These are its needs, as multiples of one part and of the whole.
 */
#define COPIES_OF_PART 6
#define COPIES_OF_WHOLE 2.5

static const char large_context_name[] = "envyfree state";
static size_t large_bytes;
static bool has_grown; /* any state, since the last check of them all */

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

static LargeState *
large_owner(void *state)
{
	return GetMemoryChunkContext(state)->reset_cbs->arg;
}

static void
count_large(LargeState *large, size_t bytes)
{
	large_bytes += bytes - large->counted_bytes;
	large->counted_bytes = bytes;
}

static void
uncount_large(void *large)
{
	count_large(large, 0);
}

size_t
state_large_bytes(void)
{
	return large_bytes;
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

static void *
allocate_large(size_t size)
{
	static const ExpandedObjectMethods methods = {flat_size, flatten};
	MemoryContext memory = AllocSetContextCreateInternal(CurrentMemoryContext, large_context_name,
	                                                     ALLOCSET_SMALL_SIZES);
	LargeState *large = MemoryContextAllocZero(memory, sizeof(LargeState));

	EOH_init_header(&large->header, &methods, memory);
	large->on_free = (MemoryContextCallback){.func = uncount_large, .arg = large};
	MemoryContextRegisterResetCallback(memory, &large->on_free);
	large->capacity = large_capacity(size);
	return MemoryContextAllocHuge(memory, large->capacity);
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
		grown = memcpy(allocate_large(size), state, old_size);
	else if (size > large_owner(state)->capacity)
		grown = repalloc_huge(state, large_owner(state)->capacity = large_capacity(size));
	if (size >= LARGE_STATE_BYTES)
		count_large(large_owner(grown), size);
	has_grown = true;
	work_zero(grown + old_size, size - old_size);
	SET_VARSIZE(grown, size);
	return grown;
}

static inline LargeState *
large_argument(FunctionCallInfo fcinfo, int position)
{
	if (PG_ARGISNULL(position) || !VARATT_IS_EXTERNAL_EXPANDED(PG_GETARG_POINTER(position)))
		return NULL;
	return (LargeState *) DatumGetEOHP(PG_GETARG_DATUM(position));
}

static const StateKind *
kind_of(const StateHeader *state)
{
	for (int i = 0; i < kind_count; i++)
		if (state->tag == kinds[i]->tag)
			return kinds[i];
	return NULL;
}

static void
check_with_copies(const StateKind *kind, double bytes)
{
	if (!kind->allows_for_copies && bytes > max_memory_bytes())
		reject_memory(bytes, "Without parallel workers, fewer copies are held.");
}

double
state_room(FunctionCallInfo fcinfo)
{
	bool is_partial = fcinfo->context && IsA(fcinfo->context, AggState) &&
	                  DO_AGGSPLIT_SKIPFINAL(((AggState *) fcinfo->context)->aggsplit);

	return Min(MAX_STATE_BYTES, max_memory_bytes() / (is_partial ? COPIES_OF_PART : 1));
}

double
state_room_to_merge(void)
{
	return Min(MAX_STATE_BYTES, max_memory_bytes() / COPIES_OF_WHOLE);
}

/* A hashed GROUP BY spills only new groups. Those in memory can grow far past work_mem. */
static void
check_all_states(const StateHeader *grown, const Node *caller, MemoryContext aggregate_memory)
{
	const AggState *node = IsA(caller, AggState) ? (const AggState *) caller : NULL;
	bool is_hashed = node && node->num_hashes > 0;
	double bytes = (double) large_bytes;

	if (is_hashed)
		bytes += Max(0, (double) MemoryContextMemAllocated(aggregate_memory, false) -
		                    (double) get_hash_memory_limit());
	if (bytes > max_memory_bytes())
		reject_memory(bytes,
		              is_hashed ? "With enable_hashagg off, groups are held one at a time." : NULL);
	if (node && DO_AGGSPLIT_SKIPFINAL(node->aggsplit))
		check_with_copies(kind_of(grown), COPIES_OF_PART * (double) VARSIZE(grown));
}

Datum
state_result(FunctionCallInfo fcinfo, void *state)
{
	MemoryContext aggregate_memory;

	if (!(has_grown || is_large(state)) || !AggCheckCallContext(fcinfo, &aggregate_memory))
		return PointerGetDatum(state);
	if (unlikely(has_grown))
	{
		has_grown = false;
		check_all_states(state, fcinfo->context, aggregate_memory);
		if (!is_large(state))
			return PointerGetDatum(state);
	}

	LargeState *large = large_owner(state);

	if (!large->flat)
		MemoryContextSetParent(large->header.eoh_context, aggregate_memory);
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

	const StateHeader *state =
	    checked(large ? large->flat : (StateHeader *) PG_GETARG_VARLENA_P(position), kind);

	/*
	 * Every state that is merged or finished has its kind's invariants, as if it had been shipped.
	 */
	Assert(VARSIZE(state) >= kind->min_size && kind->is_valid(state, VARSIZE(state)));
	return state;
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

	if (state && other)
		check_with_copies(kind, COPIES_OF_WHOLE * ((double) VARSIZE(state) + VARSIZE(other)));
	if (state)
		return state_result(fcinfo, other ? merge(state, other) : state);
	if (!other)
		PG_RETURN_NULL();

	size_t size = VARSIZE(other);

	if (size < LARGE_STATE_BYTES)
		PG_RETURN_POINTER(other);

	/* With room for the next merges, each of which would otherwise leave a copy behind. */
	size_t room = Min(COPIES_OF_PART * size, (size_t) (max_memory_bytes() / COPIES_OF_WHOLE));

	state = memcpy(allocate_large(Max(size, room)), other, size);
	count_large(large_owner(state), size);
	return state_result(fcinfo, state);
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
	const StateKind *kind = size >= sizeof(StateHeader) ? kind_of(state) : NULL;

	if (kind && size >= kind->min_size && kind->is_valid(state, size))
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
