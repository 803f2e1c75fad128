#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "reading/typed_value.h"

static bool
is_plain(Oid type)
{
	return type == BOOLOID || type_is_integer(type) || type == DATEOID || type == UUIDOID ||
	       type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

/* Whether equal values are known to have the same value_text(). */
static bool
has_one_text(Oid type, Oid collation)
{
	if (type == TEXTOID || type == VARCHAROID || type == BPCHAROID)
		return !OidIsValid(collation) || get_collation_isdeterministic(collation);
	return is_plain(type) || type_is_number(type) || type_is_enum(type);
}

ValueType
value_type_of(const SourceColumn *column)
{
	/* varchar has no functions of its own, and uses those of text. */
	Oid id = column->type == VARCHAROID ? TEXTOID : column->type;
	TypeCacheEntry *entry = lookup_type_cache(
	    id, TYPECACHE_CMP_PROC_FINFO | TYPECACHE_HASH_PROC_FINFO | TYPECACHE_EQ_OPR_FINFO);
	ValueType type = {entry, column->collation, type_is_string(id), is_plain(id)};
	bool lacks_collation = OidIsValid(entry->typcollation) && !OidIsValid(column->collation);
	Oid function;
	bool is_varlena;

	type.is_loose =
	    !has_one_text(id, column->collation) && OidIsValid(entry->hash_proc) && !lacks_collation;
	type.is_ordered =
	    OidIsValid(entry->cmp_proc) && !OidIsValid(entry->typcollation) && !type_is_rowtype(id);

	/* A type's owner can give it a cast function. Reading the table would not run that, so nor do
	 * we. */
	type.is_cast =
	    find_coercion_pathway(TEXTOID, id, COERCION_EXPLICIT, &function) == COERCION_PATH_FUNC &&
	    function < FirstNormalObjectId;
	if (!type.is_cast)
		getTypeOutputInfo(id, &function, &is_varlena);
	fmgr_info(function, &type.to_text);
	return type;
}

char *
value_text(const ValueType *type, Datum value)
{
	FmgrInfo *to_text = (FmgrInfo *) &type->to_text;

	/* Adding 0 turns -0 into 0. */
	switch (type->entry->type_id)
	{
		case FLOAT4OID:
			return float_to_shortest_decimal(DatumGetFloat4(value) + 0.0f);
		case FLOAT8OID:
			return double_to_shortest_decimal(DatumGetFloat8(value) + 0.0);
		case NUMERICOID:
			return numeric_normalize(DatumGetNumeric(value));
		default:
			return type->is_cast ? TextDatumGetCString(FunctionCall1(to_text, value))
			                     : OutputFunctionCall(to_text, value);
	}
}

Datum
value_copy(const ValueType *type, Datum value)
{
	return type->entry->typlen == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value))
	                                 : datumCopy(value, type->entry->typbyval, type->entry->typlen);
}

uint32
value_hash(const ValueType *type, Datum value)
{
	return DatumGetUInt32(FunctionCall1Coll(&type->entry->hash_proc_finfo, type->collation, value));
}

bool
values_equal(const ValueType *type, Datum a, Datum b)
{
	return DatumGetBool(FunctionCall2Coll(&type->entry->eq_opr_finfo, type->collation, a, b));
}

int
values_compare(const ValueType *type, Datum a, Datum b)
{
	return DatumGetInt32(FunctionCall2Coll(&type->entry->cmp_proc_finfo, type->collation, a, b));
}
