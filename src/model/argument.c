/*
 * Unpacked models are found by the bytes of the packed value: a TOAST pointer, or the compressed
 * or short value itself. An address or a "stable" argument can stand for another model a row later.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "model/argument.h"
#include "pg/settings.h"

typedef struct CachedModel
{
	const struct varlena *packed;
	const Model *model;
	char status;
} CachedModel;

static inline bool
same_bytes(const struct varlena *a, const struct varlena *b)
{
	size_t size = VARSIZE_ANY(a);

	return size == VARSIZE_ANY(b) && memcmp(a, b, size) == 0;
}

#define SH_PREFIX models
#define SH_ELEMENT_TYPE CachedModel
#define SH_KEY_TYPE const struct varlena *
#define SH_KEY packed
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key), VARSIZE_ANY(key))
#define SH_EQUAL(table, a, b) same_bytes(a, b)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct ModelCache
{
	MemoryContext memory;
	models_hash *models; /* NULL while empty */
	CachedModel last;
} ModelCache;

static void *
copy_into(MemoryContext memory, const void *varlena)
{
	size_t size = VARSIZE_ANY(varlena);

	return memcpy(MemoryContextAlloc(memory, size), varlena, size);
}

/* An error at any step leaves the cache valid: PL/pgSQL can catch it and call again. */
static CachedModel *
add_model(ModelCache *cache, struct varlena *packed)
{
	struct varlena *unpacked = pg_detoast_datum(packed);
	bool found;

	if (MemoryContextMemAllocated(cache->memory, false) > spill_memory_kb() * (Size) 1024)
	{
		*cache = (ModelCache){.memory = cache->memory};
		MemoryContextReset(cache->memory);
	}
	if (!cache->models)
		cache->models = models_create(cache->memory, 4, NULL);

	const Model *model = copy_into(cache->memory, unpacked);
	CachedModel *entry = models_insert(cache->models, copy_into(cache->memory, packed), &found);

	entry->model = model;
	pfree(unpacked);
	return entry;
}

static pg_noinline const Model *
find_model(FmgrInfo *function, struct varlena *packed)
{
	ModelCache *cache = function->fn_extra;

	if (!cache)
	{
		cache = MemoryContextAllocZero(function->fn_mcxt, sizeof(ModelCache));
		cache->memory =
		    AllocSetContextCreate(function->fn_mcxt, "envyfree models", ALLOCSET_DEFAULT_SIZES);
		function->fn_extra = cache;
	}

	CachedModel *entry = cache->models ? models_lookup(cache->models, packed) : NULL;

	if (!entry)
		entry = add_model(cache, packed);
	cache->last = *entry;
	return entry->model;
}

const Model *
model_argument_cached(FunctionCallInfo fcinfo)
{
	struct varlena *packed = (struct varlena *) PG_GETARG_POINTER(0);

	if (VARATT_IS_4B_U(packed))
		return (const Model *) packed;
	if (VARATT_IS_EXTERNAL(packed) && !VARATT_IS_EXTERNAL_ONDISK(packed))
		return model_argument(fcinfo);

	const ModelCache *cache = fcinfo->flinfo->fn_extra;

	if (cache && cache->last.packed && same_bytes(cache->last.packed, packed))
		return cache->last.model;
	return find_model(fcinfo->flinfo, packed);
}
