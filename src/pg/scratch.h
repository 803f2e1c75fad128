/* For work that leaves much more behind than its result, as building or parsing JSON does. */
#ifndef ENVYFREE_PG_SCRATCH_H
#define ENVYFREE_PG_SCRATCH_H

#include "utils/memutils.h"

#include "core/base/work.h"

/* Makes a new context the current one, and returns the caller's. */
static inline MemoryContext
begin_scratch(void)
{
	return MemoryContextSwitchTo(
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree scratch", ALLOCSET_DEFAULT_SIZES));
}

static inline void
drop_scratch(MemoryContext caller)
{
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

/* Keeps a copy of the result alone. */
static inline void *
end_scratch(MemoryContext caller, const void *result, size_t size)
{
	MemoryContext scratch = MemoryContextSwitchTo(caller);
	void *copy = memcpy(work_alloc(size, 1), result, size);

	MemoryContextDelete(scratch);
	return copy;
}

#endif
