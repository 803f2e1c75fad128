/*
 * Predictions that must be decisions, as a discrimination risk needs: booleans, whole numbers of
 * any type, or text. NaN and unknown text count as NULL.
 */
#ifndef ENVYFREE_READING_PREDICTION_H
#define ENVYFREE_READING_PREDICTION_H

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/nodes.h"

#include "pg/compat.h"
#include "reading/class_reader.h"

#define PREDICTION_TYPES "a boolean, a whole number or text"

/*
 * The type that predictions of `type` are cast to, and that the functions below take: boolean,
 * integer, bigint, float8, numeric or text. InvalidOid if there is none.
 */
extern Oid prediction_type(Oid type);

/* A value of a type that is not built in goes through its text, never its owner's cast function. */
extern Node *coerce_with_built_in_cast(Node *value, Oid type);

/* A label is a prediction as an integer. No float or numeric has this one, so it stands for NaN. */
#define NAN_LABEL PG_INT64_MIN

/* `name` is the argument's, for errors. */
extern int64 label_from_numeric(Datum value, const char *name);
[[noreturn]] extern void reject_float_label(double value, const char *name);

static inline int64
label_from_float(double value, const char *name)
{
	if (likely(fabs(value) < 0x1p63 && (double) (int64) value == value))
		return (int64) value;
	if (!isnan(value))
		reject_float_label(value, name);
	return NAN_LABEL;
}

/* A prediction in a form that is quick to compare. */
typedef union Decision
{
	int64 label;
	const ClassName *name; /* for text */
} Decision;

/* False if the prediction is unknown. `reader` is needed only for text. */
static pg_attribute_always_inline bool
decision_read(Decision *decision, Oid type, Datum value, ClassReader *reader, const char *name)
{
	switch (type)
	{
		case BOOLOID:
			decision->label = DatumGetBool(value);
			return true;
		case INT4OID:
			decision->label = DatumGetInt32(value);
			return true;
		case INT8OID:
			decision->label = DatumGetInt64(value);
			return true;
		case FLOAT8OID:
			decision->label = label_from_float(DatumGetFloat8(value), name);
			return decision->label != NAN_LABEL;
		case NUMERICOID:
			decision->label = label_from_numeric(value, name);
			return decision->label != NAN_LABEL;
		default:
			decision->name = class_read(reader, value);
			return decision->name != NULL;
	}
}

static pg_attribute_always_inline bool
decisions_differ(Oid type, Decision a, Decision b)
{
	return type == TEXTOID ? !same_class(a.name, b.name) : a.label != b.label;
}

/* Counts of text predictions, which show at the end whether they were scores after all. */
typedef struct ScoreSigns
{
	int64 words; /* that are not numbers */
	int64 fractions;
	double example;
} ScoreSigns;

/* A `step` of -1 takes the prediction out again. */
static inline void
score_signs_add(ScoreSigns *signs, const ClassName *name, int step)
{
	if (isnan(name->number))
		signs->words += step;
	else if (unlikely(class_is_fraction(name)))
	{
		signs->fractions += step;
		signs->example = name->number;
	}
}

static inline void
score_signs_check(const ScoreSigns *signs, const char *name)
{
	if (signs->fractions > 0 && signs->words == 0)
		reject_float_label(signs->example, name);
}

/* Of a prediction that is not unknown. */
extern text *prediction_to_text(Oid type, Datum value);

#endif
