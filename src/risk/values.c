#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/datum.h"

#include "core/base/hash.h"
#include "pg/compat.h"
#include "reading/prediction.h"
#include "risk/values.h"

ValueSet *
value_set_create(Oid type, Oid collation, const char *name)
{
	ValueSet *set = palloc0(sizeof(ValueSet));

	set->type = lookup_type_cache(type, TYPECACHE_CMP_PROC_FINFO);
	if (!OidIsValid(set->type->cmp_proc))
		ereport(
		    ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		    errmsg("%s has type %s, whose values cannot be compared", name, format_type_be(type)),
		    errhint("Cast it to text."));
	set->collation = collation;
	set->memory = CurrentMemoryContext;
	set->values = palloc(0);
	return set;
}

static int
compare(const void *a, const void *b, void *context)
{
	ValueSet *set = context;

	CHECK_FOR_INTERRUPTS();
	return DatumGetInt32(FunctionCall2Coll(&set->type->cmp_proc_finfo, set->collation,
	                                       *(const Datum *) a, *(const Datum *) b));
}

void
value_set_add(ValueSet *set, const Datum *values, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(set->memory);

	set->values = repalloc(set->values, ((size_t) set->count + count) * sizeof(Datum));
	for (int i = 0; i < count; i++)
		set->values[set->count++] =
		    set->type->typlen == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(values[i]))
		                            : datumCopy(values[i], set->type->typbyval, set->type->typlen);
	set->image_count = 0;
	memset(set->images, 0, sizeof(set->images));
	MemoryContextSwitchTo(caller);
	qsort_arg(set->values, set->count, sizeof(Datum), compare, set);
	set->count = (int) qunique_arg(set->values, set->count, sizeof(Datum), compare, set);
}

static int
search(ValueSet *set, Datum value)
{
	const Datum *found = bsearch_arg(&value, set->values, set->count, sizeof(Datum), compare, set);

	return found ? (int) (found - set->values) : -1;
}

static inline uint64
load_4_bytes(const char *bytes)
{
	uint32 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Overlapping loads need no loop, whose end the processor would mispredict on every row. */
static inline Image
make_image(const char *bytes, int length)
{
	Image image = {.bytes = bytes, .length = length};

	if (length >= 4)
	{
		int inner = length / 8 * 4;

		image.sample[0] = load_4_bytes(bytes) << 32 | load_4_bytes(bytes + inner);
		image.sample[1] =
		    load_4_bytes(bytes + length - 4) << 32 | load_4_bytes(bytes + length - 4 - inner);
	}
	else if (length > 0)
		image.sample[0] =
		    (uint8) bytes[0] << 16 | (uint8) bytes[length / 2] << 8 | (uint8) bytes[length - 1];
	return image;
}

static inline Image
image_of(const TypeCacheEntry *type, const Datum *value)
{
	if (type->typbyval)
		return make_image((const char *) value, sizeof(Datum));
	if (type->typlen != -1)
		return make_image(DatumGetPointer(*value), (int) datumGetSize(*value, false, type->typlen));

	struct varlena *stored = (struct varlena *) DatumGetPointer(*value);

	if (unlikely(VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)))
		stored = pg_detoast_datum(stored);
	return make_image(VARDATA_ANY(stored), (int) VARSIZE_ANY_EXHDR(stored));
}

static inline bool
same_image(const Image *a, const Image *b)
{
	return a->sample[0] == b->sample[0] && a->sample[1] == b->sample[1] && a->length == b->length &&
	       (a->length <= (int) sizeof(a->sample) || memcmp(a->bytes, b->bytes, a->length) == 0);
}

int
value_set_find(ValueSet *set, Datum value)
{
	Image image = image_of(set->type, &value);
	uint64 slot = hash_mix(image.sample[0] + 3 * image.sample[1]) >> (64 - IMAGE_SLOT_BITS);

	for (; set->images[slot].bytes; slot = (slot + 1) % lengthof(set->images))
		if (likely(same_image(&set->images[slot], &image)))
			return set->images[slot].position;

	image.position = search(set, value);
	if (set->image_count < (int) lengthof(set->images) / 2)
	{
		image.bytes =
		    memcpy(MemoryContextAlloc(set->memory, image.length), image.bytes, image.length);
		set->images[slot] = image;
		set->image_count++;
	}
	return image.position;
}

char *
value_set_text(const ValueSet *set, int position)
{
	const TypeCacheEntry *type = set->type;

	if (type->type_id == TEXTOID)
		return TextDatumGetCString(set->values[position]);

	Const *value = makeConst(type->type_id, -1, set->collation, type->typlen, set->values[position],
	                         false, type->typbyval);
	Node *cast = coerce_with_built_in_cast((Node *) value, TEXTOID);

	return TextDatumGetCString(
	    castNode(Const, evaluate_expr((Expr *) cast, TEXTOID, -1, InvalidOid))->constvalue);
}
