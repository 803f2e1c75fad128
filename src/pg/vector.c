#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/float.h"

#include "core/base/magnitude.h"
#include "pg/compat.h"
#include "pg/vector.h"

static pg_noinline void
reject_not_finite(const double *values, const char *name, bool allows_nan)
{
	while (isfinite(*values) || (allows_nan && isnan(*values)))
		values++;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("%s must hold finite numbers, but has %s", name, float8out_internal(*values)),
	        errhint("Replace the value, or leave the row out."));
}

static pg_noinline void
reject_shape(const ArrayType *array, const char *name)
{
	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("%s must have one dimension, but has %d", name, ARR_NDIM(array)),
		        errhint("Pass a flat array for each row."));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s is an empty array", name),
	        errhint("Pass NULL to skip a row."));
}

static inline ArrayType *
unpack(Vector *vector, Datum datum)
{
	struct varlena *stored = (struct varlena *) DatumGetPointer(datum);

	if (VARATT_IS_4B_U(stored))
		return (ArrayType *) stored;

	if (VARATT_IS_SHORT(stored) && !VARATT_IS_EXTERNAL(stored) &&
	    VARSIZE_SHORT(stored) - VARHDRSZ_SHORT + VARHDRSZ <= sizeof(vector->unpacked))
	{
		size_t size = VARSIZE_SHORT(stored) - VARHDRSZ_SHORT;

		memcpy((char *) vector->unpacked + VARHDRSZ, VARDATA_SHORT(stored), size);
		return (ArrayType *) vector->unpacked;
	}
	return DatumGetArrayTypeP(datum);
}

bool
vector_read_nullable(Vector *vector, Datum datum, const char *name)
{
	ArrayType *array = unpack(vector, datum);

	if (unlikely(ARR_NDIM(array) != 1 || ARR_DIMS(array)[0] == 0))
		reject_shape(array, name);
	vector->length = ARR_DIMS(array)[0];
	vector->values = (const double *) ARR_DATA_PTR(array);
	if (unlikely(ARR_HASNULL(array)) && array_contains_nulls(array))
		return false;
	vector->magnitude = largest_magnitude(vector->values, vector->length);
	if (unlikely(!isfinite(vector->magnitude)))
		reject_not_finite(vector->values, name, false);
	return true;
}

void
vector_read_with_gaps(Vector *vector, Datum datum, const char *name)
{
	ArrayType *array = unpack(vector, datum);
	const bits8 *known = ARR_NULLBITMAP(array);
	bool has_infinity = false;

	if (unlikely(ARR_NDIM(array) != 1 || ARR_DIMS(array)[0] == 0))
		reject_shape(array, name);
	vector->length = ARR_DIMS(array)[0];
	vector->values = (const double *) ARR_DATA_PTR(array);
	if (known)
	{
		double *filled = palloc(vector->length * sizeof(double));

		for (int i = 0; i < vector->length; i++)
			filled[i] = known[i / BITS_PER_BYTE] >> i % BITS_PER_BYTE & 1 ? *vector->values++ : NAN;
		vector->values = filled;
	}
	for (int i = 0; i < vector->length; i++)
		has_infinity |= fabs(vector->values[i]) == INFINITY;
	if (unlikely(has_infinity))
		reject_not_finite(vector->values, name, true);
}

void
reject_null_element(const char *name)
{
	/* One filler for all that a person was not shown makes any log look envy-free. */
	bool is_utility = strcmp(name, "utility") == 0;

	ereport(
	    ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s has a NULL element", name),
	    is_utility
	        ? errhint(
	              "Predict every outcome's utility with fit_ef_forest, or leave the row out. For "
	              "outcomes that a person cannot get, pass eligible.")
	        : errhint("Fill the gaps with array_replace(%s, NULL, value), or leave the row out.",
	                  name));
}

bool
vector_read(Vector *vector, Datum array, const char *name)
{
	bool is_complete = vector_read_nullable(vector, array, name);

	if (unlikely(!is_complete) && !array_is_all_null(DatumGetArrayTypeP(array)))
		reject_null_element(name);
	return is_complete;
}

bool
vectors_read(Vector *a, Datum a_array, const char *a_name, Vector *b, Datum b_array,
             const char *b_name)
{
	bool has_a = vector_read_nullable(a, a_array, a_name);
	bool has_b = vector_read_nullable(b, b_array, b_name);

	if (likely(has_a && has_b))
		return true;
	if (!array_is_all_null(DatumGetArrayTypeP(a_array)) &&
	    !array_is_all_null(DatumGetArrayTypeP(b_array)))
		reject_null_element(has_a ? b_name : a_name);
	return false;
}

void
vector_check_length(const Vector *vector, const char *name, int expected, const char *other)
{
	if (unlikely(vector->length != expected))
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg_plural("%s has %d element, but %s %d", "%s has %d elements, but %s %d",
		                      vector->length, name, vector->length, other, expected),
		        errhint("Build vectors with outcome_vector(), which names a missing outcome."));
}

void
vector_check_max_length(const Vector *vector, const char *name, int most)
{
	if (unlikely(vector->length > most))
		ereport(
		    ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		    errmsg("%s has %d elements, but at most %d are supported", name, vector->length, most),
		    errhint("Merge or drop some of them."));
}

void
vector_check_not_negative(const Vector *vector, const char *name)
{
	for (int i = 0; i < vector->length; i++)
		if (unlikely(vector->values[i] < 0))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("%s must not be negative, but element %d is %s", name, i + 1,
			               float8out_internal(vector->values[i])),
			        errhint("Probabilities and weights are 0 or more."));
}

ArrayType *
vector_new_array(int length)
{
	size_t size = ARR_OVERHEAD_NONULLS(1) + length * sizeof(double);
	ArrayType *array = palloc0(size);

	SET_VARSIZE(array, size);
	array->ndim = 1;
	array->elemtype = FLOAT8OID;
	ARR_DIMS(array)[0] = length;
	ARR_LBOUND(array)[0] = 1;
	return array;
}

ArrayType *
vector_to_array(const double *values, int length)
{
	ArrayType *array = vector_new_array(length);

	memcpy(ARR_DATA_PTR(array), values, length * sizeof(double));
	return array;
}

ArrayType *
vector_to_array_with_gaps(const double *values, int length)
{
	int gaps = 0;

	for (int i = 0; i < length; i++)
		gaps += isnan(values[i]) != 0;
	if (gaps == 0)
		return vector_to_array(values, length);

	Datum *elements = palloc(length * sizeof(Datum));
	bool *nulls = palloc(length * sizeof(bool));

	for (int i = 0; i < length; i++)
	{
		elements[i] = Float8GetDatum(values[i]);
		nulls[i] = isnan(values[i]);
	}
	return construct_md_array(elements, nulls, 1, &length, &(int){1}, FLOAT8OID, sizeof(double),
	                          FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);
}
