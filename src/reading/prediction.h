/* Predictions are decisions: booleans, whole numbers of any type, or text, compared by bytes. */
#ifndef ENVYFREE_READING_PREDICTION_H
#define ENVYFREE_READING_PREDICTION_H

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/nodes.h"

#include "pg/compat.h"

#define PREDICTION_TYPES "a boolean, a whole number or text"

/*
 * The type that predictions of `type` are cast to, and that the functions below take: boolean,
 * integer, bigint, float8, numeric or text. InvalidOid if there is none.
 */
extern Oid prediction_type(Oid type);

/* A value of a type that is not built in goes through its text, never its owner's cast function. */
extern Node *coerce_with_built_in_cast(Node *value, Oid type);

/* A label is a prediction as an integer. `name` is the argument's, for errors. */
extern int64 label_from_numeric(Datum value, const char *name);
extern void reject_float_label(double value, const char *name) __attribute__((noreturn));

static inline int64
label_from_float(double value, const char *name)
{
	if (unlikely(!(fabs(value) < 0x1p63) || (double) (int64) value != value))
		reject_float_label(value, name);
	return (int64) value;
}

/* For every type but text. */
static inline int64
prediction_label(Oid type, Datum value, const char *name)
{
	switch (type)
	{
		case BOOLOID:
			return DatumGetBool(value);
		case INT4OID:
			return DatumGetInt32(value);
		case INT8OID:
			return DatumGetInt64(value);
		case FLOAT8OID:
			return label_from_float(DatumGetFloat8(value), name);
		default:
			return label_from_numeric(value, name);
	}
}

static inline bool
texts_differ(Datum first, Datum second)
{
	if (first == second)
		return false;

	const text *a = DatumGetTextPP(first);
	const text *b = DatumGetTextPP(second);

	return VARSIZE_ANY_EXHDR(a) != VARSIZE_ANY_EXHDR(b) ||
	       memcmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) != 0;
}

static pg_attribute_always_inline bool
predictions_differ(Oid type, Datum a, const char *a_name, Datum b, const char *b_name)
{
	if (type == TEXTOID)
		return texts_differ(a, b);

	int64 label = prediction_label(type, a, a_name);

	return label != prediction_label(type, b, b_name);
}

extern text *prediction_to_text(Oid type, Datum value);

#endif
