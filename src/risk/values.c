#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/datum.h"

#include "pg/compat.h"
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
	set->images = dictionary_new();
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
	set->images = dictionary_new();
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

int
value_set_find(ValueSet *set, Datum value)
{
	int remembered = list_length(set->images.words);
	const char *image = (const char *) &value;
	size_t length = sizeof(value);

	if (unlikely(remembered == REMEMBERED_IMAGES))
		return search(set, value);
	if (set->type->typlen == -1)
	{
		const struct varlena *unpacked = PG_DETOAST_DATUM_PACKED(value);

		image = VARDATA_ANY(unpacked);
		length = VARSIZE_ANY_EXHDR(unpacked);
	}
	else if (!set->type->typbyval)
	{
		image = DatumGetPointer(value);
		length = datumGetSize(value, false, set->type->typlen);
	}

	int number = dictionary_add(&set->images, image, (int) length);

	if (unlikely(number == remembered))
		set->image_positions[number] = search(set, value);
	return set->image_positions[number];
}

char *
value_set_text(const ValueSet *set, int position)
{
	const TypeCacheEntry *type = set->type;
	Const *value = makeConst(type->type_id, -1, set->collation, type->typlen, set->values[position],
	                         false, type->typbyval);
	Node *cast = coerce_to_target_type(NULL, (Node *) value, type->type_id, TEXTOID, -1,
	                                   COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);

	return TextDatumGetCString(
	    castNode(Const, evaluate_expr((Expr *) cast, TEXTOID, -1, InvalidOid))->constvalue);
}
