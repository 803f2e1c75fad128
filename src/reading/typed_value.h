/*
 * What reading a column needs from its type: a value's bytes and text, its equality and its order.
 */
#ifndef ENVYFREE_READING_TYPED_VALUE_H
#define ENVYFREE_READING_TYPED_VALUE_H

#include "utils/typcache.h"

#include "pg/compat.h"
#include "pg/source.h"

typedef struct ValueType
{
	TypeCacheEntry *entry;
	Oid collation;
	bool is_string;
	bool is_plain;   /* each value has one form in bytes and one as text, as an integer does */
	bool is_loose;   /* values with different texts can be equal, as with citext or interval */
	bool is_ordered; /* by the type itself, whatever the collation */
	bool is_cast;    /* `to_text` is a cast, and not the output function */
	FmgrInfo to_text;
} ValueType;

extern ValueType value_type_of(const SourceColumn *column);

/* Bytes that are the same only for the same value. They may point at `value`. */
static inline const char *
value_bytes(const ValueType *type, const Datum *value, int *length)
{
	if (type->entry->typbyval)
	{
		*length = sizeof(Datum);
		return (const char *) value;
	}
	if (type->entry->typlen != -1)
	{
		*length =
		    type->entry->typlen > 0 ? type->entry->typlen : (int) strlen(DatumGetCString(*value));
		return DatumGetPointer(*value);
	}

	struct varlena *stored = (struct varlena *) DatumGetPointer(*value);

	if (unlikely(VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)))
		stored = pg_detoast_datum(stored);
	*length = (int) VARSIZE_ANY_EXHDR(stored);
	return VARDATA_ANY(stored);
}

/* The value cast to text, with one form for each number: no -0, and no trailing zeros. */
extern char *value_text(const ValueType *type, Datum value);

extern Datum value_copy(const ValueType *type, Datum value);

/* The first two are for a loose type, and the third for an ordered one. */
extern uint32 value_hash(const ValueType *type, Datum value);
extern bool values_equal(const ValueType *type, Datum a, Datum b);
extern int values_compare(const ValueType *type, Datum a, Datum b);

#endif
