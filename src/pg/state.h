/*
 * Aggregate states: values of the SQL type envyfree_state. They are flat, with no pointers or
 * OIDs, so that parallel workers and Citus can ship them. Anyone can forge one, so the type's input
 * checks all of a state, and every function checks the kind of the state that it is given.
 */
#ifndef ENVYFREE_PG_STATE_H
#define ENVYFREE_PG_STATE_H

#include "fmgr.h"

#include "pg/compat.h"

/* The first member of every state. */
typedef struct StateHeader
{
	int32 varlena_header; /* its size includes zeroed room to grow */
	uint32 tag;
} StateHeader;

static_assert(sizeof(StateHeader) == sizeof(double), "what follows it must stay aligned");

typedef struct StateKind
{
	uint32 tag;      /* changes with the layout; it also tells byte orders apart */
	size_t min_size; /* of the state's struct */

	/* Whether the functions of this kind are safe with these `size` bytes, at least min_size. */
	bool (*is_valid)(const void *state, size_t size);

	/* It keeps itself small enough for the copies that parallel workers make. */
	bool allows_for_copies;
} StateKind;

#define STATE_TAG(a, b, c, version) ((uint32) (a) << 24 | (b) << 16 | (c) << 8 | (version))

/* No honest state counts this many rows, and adding two such counts cannot overflow. */
#define STATE_MAX_COUNT (INT64CONST(1) << 61)

/* Makes the type's input accept a kind. Use it once, at file scope, after the kind's definition. */
#define STATE_REGISTER(kind)                                                                       \
	static __attribute__((constructor)) void register_##kind(void)                                 \
	{                                                                                              \
		state_register(&(kind));                                                                   \
	}
extern void state_register(const StateKind *kind);

/* A zeroed state. It is in the current context: the executor copies it. */
extern void *state_new(const StateKind *kind, size_t size);

/* The state itself if it has `size` bytes, else one grown with zeroes, which may have moved. */
extern void *state_reserve(void *state, size_t size);

/* The most that a state may take in a transition function, or in a merge, given a parallel plan's
 * copies. */
extern double state_room(FunctionCallInfo fcinfo);
extern double state_room_to_merge(void);

/* The bytes in all of this process's states that state_reserve() has made large. */
extern size_t state_large_bytes(void);

/* What a transition function returns, on every path, if it uses state_reserve(). */
extern Datum state_result(FunctionCallInfo fcinfo, void *state);

/* The argument's state, not to be changed; NULL for NULL. */
extern const void *state_read(FunctionCallInfo fcinfo, int position, const StateKind *kind);

/* The first argument's state, to change: in place in an aggregate, else a copy. NULL for NULL. */
extern void *state_for_update(FunctionCallInfo fcinfo, const StateKind *kind);

/* The whole of a combine function. `merge` returns the state that holds both. */
extern Datum state_combine(FunctionCallInfo fcinfo, const StateKind *kind,
                           void *(*merge)(void *state, const void *other));

static inline bool
state_count_is_valid(int64 count)
{
	return count >= 0 && count <= STATE_MAX_COUNT;
}

/* For merging counts: refuses a sum past STATE_MAX_COUNT. */
extern int64 state_add_counts(int64 a, int64 b);

#endif
