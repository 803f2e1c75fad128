#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "ensemble/text_votes.h"
#include "ensemble/vote_row.h"
#include "pg/settings.h"
#include "pg/vector.h"
#include "reading/prediction.h"

#define MEMBERS_HINT "Give one element for each member of the ensemble, always in the same order."

static int
checked_length(ArrayType *array, const char *name)
{
	if (unlikely(ARR_NDIM(array) > 1))
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("%s must have one dimension, but has %d", name, ARR_NDIM(array)),
		        errhint(MEMBERS_HINT));

	int length = ARR_NDIM(array) == 0 ? 0 : ARR_DIMS(array)[0];

	if (unlikely(length == 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s is an empty array", name), errhint("Pass NULL to skip a row."));
	if (unlikely(length > MAX_MEMBERS))
		ereport(
		    ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		    errmsg("%s has %d members, but at most %d are supported", name, length, MAX_MEMBERS));
	if (unlikely(ARR_HASNULL(array)) && array_contains_nulls(array))
		reject_null_element(name);
	return length;
}

void
check_member_count(int count, const char *name, int expected, const char *other)
{
	if (unlikely(count != expected))
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg_plural("%s has %d element, but %s %d", "%s has %d elements, but %s %d",
		                      count, name, count, other, expected),
		        errhint(MEMBERS_HINT));
}

static inline const char *
next_element(const char *element)
{
	return element + INTALIGN(VARSIZE_ANY(element));
}

static void
read_elements(VoteRow *row, const char *data, int length, Oid type, const char *name)
{
	int64_t *values = row->values + row->count;

	row->may_have_unknown |= type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
	switch (type)
	{
		case BOOLOID:
			labels_widen(values, data, length, sizeof(bool));
			break;
		case INT2OID:
			labels_widen(values, data, length, sizeof(int16));
			break;
		case INT4OID:
			labels_widen(values, data, length, sizeof(int32));
			break;
		case INT8OID:
			memcpy(values, data, length * sizeof(int64));
			break;
		case FLOAT4OID:
			for (int i = 0; i < length; i++)
				values[i] = label_from_float(((const float4 *) data)[i], name);
			break;
		case FLOAT8OID:
			for (int i = 0; i < length; i++)
				values[i] = label_from_float(((const float8 *) data)[i], name);
			break;
		case NUMERICOID:
			for (int i = 0; i < length; i++, data = next_element(data))
				values[i] = label_from_numeric(PointerGetDatum(data), name);
			break;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			row->is_text = true;
			for (int i = 0; i < length; i++, data = next_element(data))
				row->texts[row->count + i] = (const text *) data;
			break;
		default:
			if (getBaseType(type) == type)
				ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				        errmsg("each element of %s must be " PREDICTION_TYPES ", but has type %s",
				               name, format_type_be(type)),
				        errhint("Cast the array to text[]."));
			read_elements(row, data, length, getBaseType(type), name);
	}
}

static int
append_array(VoteRow *row, ArrayType *array, const char *name)
{
	int length = checked_length(array, name);

	read_elements(row, ARR_DATA_PTR(array), length, ARR_ELEMTYPE(array), name);
	row->count += length;
	return length;
}

/* False if every label from `first` on is unknown. Only some of them is an error, as for NULLs. */
static bool
is_known(const VoteRow *row, int first, int count, const char *name)
{
	int unknown = 0;

	for (int i = first; i < first + count; i++)
		unknown += row->values[i] == NAN_LABEL;
	if (unknown > 0 && unknown < count)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		        errmsg("%s has an unknown element", name),
		        errdetail("Blank text, NaN, NA and words such as \"unknown\" count as NULL."),
		        errhint("Replace it with array_replace(), or leave the row out."));
	return unknown == 0;
}

int
vote_row_read(VoteRow *row, const VoteArrays *arrays, int members, ClassReader *reader)
{
	if (unlikely(array_is_all_null(arrays->predictions) ||
	             (arrays->perturbed && array_is_all_null(arrays->perturbed))))
		return 0;
	row->count = 0;
	row->is_text = row->may_have_unknown = false;

	int count = append_array(row, arrays->predictions, "predictions");

	if (members > 0)
		check_member_count(count, "predictions", members, "earlier rows have");
	if (arrays->perturbed)
		check_member_count(append_array(row, arrays->perturbed, "perturbed"), "perturbed", count,
		                   "predictions has");
	if (arrays->label)
		append_array(row, arrays->label, "label");
	if (row->is_text)
		row->may_have_unknown = label_texts(reader, row->texts, row->count, row->values);
	if (row->may_have_unknown &&
	    !((!arrays->label || is_known(row, 2 * count, 1, "label")) &&
	      is_known(row, 0, count, "predictions") &&
	      (!arrays->perturbed || is_known(row, count, count, "perturbed"))))
		return 0;
	return count;
}

void
weights_read(Datum array, int members, uint64_t *shares)
{
	Vector weights;

	if (!vector_read(&weights, array, "weights"))
		reject_null_element("weights");
	check_member_count(weights.length, "weights", members, "predictions has");
	vector_check_not_negative(&weights, "weights");
	if (!shares_from_weights(weights.values, members, shares))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("weights are all 0"),
		        errhint("Give at least one member a weight."));
}
