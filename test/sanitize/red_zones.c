/*
 * Lets AddressSanitizer see the ends of the extension's allocations; the linker's --wrap leads
 * here.
 *
 * palloc carves small chunks out of large blocks, where an overrun hits nothing that ASan guards.
 * A chunk over its context's limit gets a malloc block of its own, though. So each request is
 * padded past that limit and the padding is poisoned. Whoever frees the chunk, the poison goes with
 * it.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "fmgr.h"
#include "utils/memutils.h"

#include "pg/compat.h"

/* The extension's own contexts get the smallest blocks, and so need little padding. */
#define SMALLEST_BLOCK 1024
#define PAST_SMALLEST_LIMIT 256
#define PAST_ANY_LIMIT (ALLOCSET_SEPARATE_THRESHOLD + 8)

/* The server's contexts are padded only up to this size. */
#define MOST_PADDED_BYTES (4 * 1024 * 1024)

static const char own_context[] = "red zones";

extern typeof(AllocSetContextCreateInternal) __real_AllocSetContextCreateInternal,
    __wrap_AllocSetContextCreateInternal;
extern typeof(MemoryContextAlloc) __wrap_MemoryContextAlloc, __wrap_MemoryContextAllocZero;
extern typeof(palloc) __wrap_palloc, __wrap_palloc0;
extern typeof(palloc_extended) __wrap_palloc_extended;
extern typeof(pg_detoast_datum_copy) __wrap_pg_detoast_datum_copy, __real_pg_detoast_datum_copy;
extern Datum __wrap_bytearecv(PG_FUNCTION_ARGS), __real_bytearecv(PG_FUNCTION_ARGS);

MemoryContext
__wrap_AllocSetContextCreateInternal(MemoryContext parent, const char *name, Size least, Size first,
                                     Size most)
{
	MemoryContext context =
	    __real_AllocSetContextCreateInternal(parent, name, 0, SMALLEST_BLOCK, SMALLEST_BLOCK);

	MemoryContextSetIdentifier(context, own_context);
	return context;
}

static void *
poison_from(char *chunk, Size size, Size padded)
{
	if (chunk)
		ASAN_POISON_MEMORY_REGION(chunk + size, MAXALIGN(padded) - size);
	return chunk;
}

/* Zero where the chunk should go without a red zone. */
static Size
padded_size(MemoryContext context, Size size)
{
	if (!IsA(context, AllocSetContext))
		return 0;
	if (context->ident == own_context)
		return Max(size, PAST_SMALLEST_LIMIT);
	return context->mem_allocated < MOST_PADDED_BYTES ? Max(size, PAST_ANY_LIMIT) : 0;
}

static void *
allocate(MemoryContext context, Size size, int flags)
{
	Size padded = padded_size(context, size);

	if (!padded)
		return MemoryContextAllocExtended(context, size, flags);
	return poison_from(MemoryContextAllocExtended(context, padded, flags), size, padded);
}

static struct varlena *
guarded_copy(const struct varlena *value)
{
	return memcpy(allocate(CurrentMemoryContext, VARSIZE(value), 0), value, VARSIZE(value));
}

void *
__wrap_MemoryContextAlloc(MemoryContext context, Size size)
{
	return allocate(context, size, 0);
}

void *
__wrap_MemoryContextAllocZero(MemoryContext context, Size size)
{
	return allocate(context, size, MCXT_ALLOC_ZERO);
}

void *
__wrap_palloc(Size size)
{
	return allocate(CurrentMemoryContext, size, 0);
}

void *
__wrap_palloc0(Size size)
{
	return allocate(CurrentMemoryContext, size, MCXT_ALLOC_ZERO);
}

void *
__wrap_palloc_extended(Size size, int flags)
{
	return allocate(CurrentMemoryContext, size, flags);
}

/* States reach the extension through these two. */
struct varlena *
__wrap_pg_detoast_datum_copy(struct varlena *value)
{
	return VARATT_IS_EXTENDED(value) ? __real_pg_detoast_datum_copy(value) : guarded_copy(value);
}

Datum
__wrap_bytearecv(PG_FUNCTION_ARGS)
{
	return PointerGetDatum(
	    guarded_copy((struct varlena *) DatumGetPointer(__real_bytearecv(fcinfo))));
}
