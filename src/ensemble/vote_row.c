#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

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
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		        errmsg("%s has a NULL element", name),
		        errhint("Fill the gaps with array_replace(%s, NULL, value), or leave the row out.",
		                name));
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

/* Text that fits a label becomes one that sorts as its bytes do; it holds no zero byte. */
static void
read_texts(VoteRow *labels, const char *element, int length)
{
	for (int i = labels->count; i < labels->count + length; i++, element = next_element(element))
	{
		size_t size = VARSIZE_ANY_EXHDR(element);
		const uint8 *bytes = (const uint8 *) VARDATA_ANY(element);
		uint64 packed = 0;

		labels->texts[i] = (const text *) element;
		labels->has_long_text |= size > sizeof(packed);
		for (size_t byte = 0; byte < size && !labels->has_long_text; byte++)
			packed |= (uint64) bytes[byte] << (56 - 8 * byte);
		labels->values[i] = (int64) (packed ^ UINT64CONST(1) << 63);
	}
}

static void
read_elements(VoteRow *labels, const char *data, int length, Oid type, const char *name)
{
	int64_t *values = labels->values + labels->count;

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
			read_texts(labels, data, length);
			break;
		default:
			if (getBaseType(type) == type)
				ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				        errmsg("each element of %s must be " PREDICTION_TYPES ", but has type %s",
				               name, format_type_be(type)),
				        errhint("Cast the array to text[]."));
			read_elements(labels, data, length, getBaseType(type), name);
	}
}

static int
append_array(VoteRow *labels, ArrayType *array, const char *name)
{
	int length = checked_length(array, name);

	read_elements(labels, ARR_DATA_PTR(array), length, ARR_ELEMTYPE(array), name);
	labels->count += length;
	return length;
}

static int
compare_texts(const text *a, const text *b)
{
	int a_size = (int) VARSIZE_ANY_EXHDR(a);
	int b_size = (int) VARSIZE_ANY_EXHDR(b);
	int order = memcmp(VARDATA_ANY(a), VARDATA_ANY(b), Min(a_size, b_size));

	return order != 0 ? order : a_size - b_size;
}

#define ST_SORT sort_positions
#define ST_ELEMENT_TYPE int
#define ST_COMPARE(a, b, labels) compare_texts((labels)->texts[*(a)], (labels)->texts[*(b)])
#define ST_COMPARE_ARG_TYPE VoteRow
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
rank_long_texts(VoteRow *labels)
{
	int order[MAX_ROW_LABELS];
	int rank = 0;

	for (int i = 0; i < labels->count; i++)
		order[i] = i;
	sort_positions(order, labels->count, labels);
	for (int i = 0; i < labels->count; i++)
	{
		rank += i > 0 && compare_texts(labels->texts[order[i - 1]], labels->texts[order[i]]) != 0;
		labels->values[order[i]] = rank;
	}
}

static int
read_first(VoteRow *labels, ArrayType *predictions)
{
	labels->count = 0;
	labels->has_long_text = false;
	return append_array(labels, predictions, "predictions");
}

int
vote_row_read(VoteRow *labels, ArrayType *predictions)
{
	int members = read_first(labels, predictions);

	if (labels->has_long_text)
		rank_long_texts(labels);
	return members;
}

int
vote_row_read_pair(VoteRow *labels, Datum predictions, Datum perturbed, ArrayType *truth,
                   int members)
{
	int count = read_first(labels, DatumGetArrayTypeP(predictions));

	if (members > 0)
		check_member_count(count, "predictions", members, "earlier rows have");
	check_member_count(append_array(labels, DatumGetArrayTypeP(perturbed), "perturbed"),
	                   "perturbed", count, "predictions has");
	if (truth)
		append_array(labels, truth, "label");
	if (labels->has_long_text)
		rank_long_texts(labels);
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
