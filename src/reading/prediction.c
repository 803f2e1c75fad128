#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "core/base/hash.h"
#include "reading/prediction.h"

#define REMEMBERED_NUMERICS 256

Oid
prediction_type(Oid type)
{
	Oid base = getBaseType(type);
	char category;
	bool preferred;

	switch (base)
	{
		case INT2OID:
			return INT4OID;
		case FLOAT4OID:
			return FLOAT8OID;
		case BOOLOID:
		case INT4OID:
		case INT8OID:
		case FLOAT8OID:
		case NUMERICOID:
			return base;
		default:
			get_type_category_preferred(base, &category, &preferred);
			return category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM ? TEXTOID
			                                                                      : InvalidOid;
	}
}

Node *
coerce_with_built_in_cast(Node *value, Oid type)
{
	if (getBaseType(exprType(value)) < FirstNormalObjectId)
		return coerce_to_target_type(NULL, value, exprType(value), type, -1, COERCION_EXPLICIT,
		                             COERCE_EXPLICIT_CAST, -1);

	CoerceViaIO *printed = makeNode(CoerceViaIO);

	printed->arg = (Expr *) value;
	printed->resulttype = type;
	printed->coerceformat = COERCE_EXPLICIT_CAST;
	printed->location = -1;
	return (Node *) printed;
}

[[noreturn]] static void
reject_label(const char *value, bool is_fractional, const char *name)
{
	if (is_fractional)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s has the value %s, which is a score, not a decision", name, value),
		        errhint("Apply a threshold, as in score >= 0.5."));
	ereport(
	    ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
	    errmsg("%s has the value %s, which is not a whole number that fits a bigint", name, value),
	    errhint("Replace the value, or leave the row out."));
}

void
reject_float_label(double value, const char *name)
{
	reject_label(float8out_internal(value), fabs(value) < 0x1p63, name);
}

static int64
convert_numeric(Datum value, const char *name)
{
	if (numeric_is_nan(DatumGetNumeric(value)))
		return NAN_LABEL;

	Datum whole = DirectFunctionCall2(numeric_trunc, value, Int32GetDatum(0));
	bool is_fractional = DatumGetBool(DirectFunctionCall2(numeric_ne, value, whole));
	Datum size = DirectFunctionCall1(numeric_abs, value);
	Datum most = NumericGetDatum(int64_to_numeric(PG_INT64_MAX));

	if (is_fractional || DatumGetBool(DirectFunctionCall2(numeric_gt, size, most)))
		reject_label(DatumGetCString(DirectFunctionCall1(numeric_out, value)), is_fractional, name);
	return DatumGetInt64(DirectFunctionCall1(numeric_int8, value));
}

/*
 * Arithmetic on numerics is slow and labels are few, so short ones are remembered by their bytes.
 */
int64
label_from_numeric(Datum value, const char *name)
{
	static struct
	{
		uint64 bytes;
		int64 label;
	} remembered[REMEMBERED_NUMERICS];
	const struct varlena *number = PG_DETOAST_DATUM_PACKED(value);
	size_t size = VARSIZE_ANY_EXHDR(number);
	uint64 bytes = size;

	if (size >= sizeof(bytes))
		return convert_numeric(value, name);
	for (size_t i = 0; i < size; i++)
		bytes = bytes << 8 | (uint8) VARDATA_ANY(number)[i];

	size_t slot = hash_mix(bytes) % REMEMBERED_NUMERICS;

	if (unlikely(remembered[slot].bytes != bytes))
	{
		remembered[slot].label = convert_numeric(value, name);
		remembered[slot].bytes = bytes;
	}
	return remembered[slot].label;
}

text *
prediction_to_text(Oid type, Datum value)
{
	char digits[MAXINT8LEN + 1];
	Decision decision;

	if (type == TEXTOID)
		return DatumGetTextPP(value);
	if (type == BOOLOID)
		return cstring_to_text(DatumGetBool(value) ? "true" : "false");
	decision_read(&decision, type, value, NULL, "model");
	return cstring_to_text_with_len(digits, pg_lltoa(decision.label, digits));
}
