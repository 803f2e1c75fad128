/*
 * Unpacked models are found by the bytes of the packed value: a TOAST pointer, or the compressed
 * or short value itself. An address or a "stable" argument can stand for another model a row later.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "common/hashfn.h"
#include "lib/ilist.h"
#include "utils/memutils.h"

#include "core/base/hash.h"
#include "model/argument.h"
#include "pg/settings.h"

/* A larger value's head is worth reading alone, in case it has trees. */
#define MAX_UNSLICED_BYTES 16384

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

/* All the calls in one query share it: an audit's query can have hundreds of the same call. */
typedef struct ModelCache
{
	dlist_node link;
	MemoryContext query_memory;
	MemoryContextCallback on_free;
	MemoryContext memory;
	models_hash *models; /* NULL while empty */
	size_t bytes;
	uint64 evictions;
} ModelCache;

typedef struct CallSite
{
	ModelCache *cache;
	CachedModel last;
	uint64 evictions; /* the cache's, when `last` was found */
	void *extra;
} CallSite;

static dlist_head caches = DLIST_STATIC_INIT(caches);

static void
forget_cache(void *link)
{
	dlist_delete(link);
}

static ModelCache *
cache_of(MemoryContext query_memory)
{
	dlist_iter each;

	dlist_foreach (each, &caches)
		if (dlist_container(ModelCache, link, each.cur)->query_memory == query_memory)
			return dlist_container(ModelCache, link, each.cur);

	ModelCache *cache = MemoryContextAllocZero(query_memory, sizeof(ModelCache));

	cache->query_memory = query_memory;
	cache->memory = AllocSetContextCreate(query_memory, "envyfree models", ALLOCSET_DEFAULT_SIZES);
	cache->on_free = (MemoryContextCallback){.func = forget_cache, .arg = &cache->link};
	MemoryContextRegisterResetCallback(query_memory, &cache->on_free);
	dlist_push_head(&caches, &cache->link);
	return cache;
}

static void *
copy_into(MemoryContext memory, const void *varlena)
{
	size_t size = VARSIZE_ANY(varlena);

	return memcpy(MemoryContextAlloc(memory, size), varlena, size);
}

static struct varlena *
unpack_enough(struct varlena *packed)
{
	if (toast_raw_datum_size(PointerGetDatum(packed)) > MAX_UNSLICED_BYTES)
	{
		struct varlena *head = pg_detoast_datum_slice(
		    packed, 0, sizeof(Model) + MIXTURE_HEAD * sizeof(double) - VARHDRSZ);

		if (model_has_trees((const Model *) head))
			return head;
	}
	return pg_detoast_datum(packed);
}

static size_t
bytes_of(const CachedModel *entry)
{
	return GetMemoryChunkSpace((void *) entry->model) + GetMemoryChunkSpace((void *) entry->packed);
}

/* At random: if rows take turns among more models than fit, dropping the oldest would miss every
 * time. */
static void
evict_one(ModelCache *cache)
{
	models_iterator each;

	models_start_iterate_at(cache->models, &each,
	                        (uint32) hash_mix(++cache->evictions) & cache->models->sizemask);

	CachedModel victim = *models_iterate(cache->models, &each);

	cache->bytes -= bytes_of(&victim);
	models_delete(cache->models, victim.packed);
	pfree((void *) victim.model);
	pfree((void *) victim.packed);
}

/* An error at any step leaves the cache valid: PL/pgSQL can catch it and call again. */
static CachedModel *
add_model(ModelCache *cache, struct varlena *packed)
{
	struct varlena *unpacked = unpack_enough(packed);
	bool found;

	if (!cache->models)
		cache->models = models_create(cache->memory, 4, NULL);
	while (cache->models->members > 0 &&
	       (double) (cache->bytes + VARSIZE(unpacked)) > MODEL_CACHE_SHARE * max_memory_bytes())
		evict_one(cache);

	const Model *model = copy_into(cache->memory, unpacked);
	CachedModel *entry = models_insert(cache->models, copy_into(cache->memory, packed), &found);

	entry->model = model;
	cache->bytes += bytes_of(entry);
	pfree(unpacked);
	return entry;
}

static CallSite *
site_of(FmgrInfo *function)
{
	if (!function->fn_extra)
		function->fn_extra = MemoryContextAllocZero(function->fn_mcxt, sizeof(CallSite));
	return function->fn_extra;
}

static pg_noinline const Model *
find_model(FmgrInfo *function, struct varlena *packed)
{
	CallSite *site = site_of(function);
	ModelCache *cache = site->cache ? site->cache : cache_of(function->fn_mcxt);
	CachedModel *entry = cache->models ? models_lookup(cache->models, packed) : NULL;

	if (!entry)
		entry = add_model(cache, packed);
	*site = (CallSite){cache, *entry, cache->evictions, site->extra};
	return entry->model;
}

/* The whole model, or at least the head of one with trees. */
static inline const Model *
head_argument(FunctionCallInfo fcinfo)
{
	struct varlena *packed = (struct varlena *) PG_GETARG_POINTER(0);

	if (VARATT_IS_4B_U(packed))
		return (const Model *) packed;
	if (VARATT_IS_EXTERNAL(packed) && !VARATT_IS_EXTERNAL_ONDISK(packed))
		return model_argument(fcinfo);

	const CallSite *site = fcinfo->flinfo->fn_extra;

	if (site && site->cache && site->evictions == site->cache->evictions &&
	    same_bytes(site->last.packed, packed))
		return site->last.model;
	return find_model(fcinfo->flinfo, packed);
}

const Model *
model_argument_cached(FunctionCallInfo fcinfo)
{
	const Model *head = head_argument(fcinfo);

	return model_has_trees(head) ? compiled_model(head, PG_GETARG_DATUM(0))->outline : head;
}

const CompiledModel *
compiled_argument(FunctionCallInfo fcinfo)
{
	return compiled_model(head_argument(fcinfo), PG_GETARG_DATUM(0));
}

void **
model_call_extra(FunctionCallInfo fcinfo)
{
	return &site_of(fcinfo->flinfo)->extra;
}
