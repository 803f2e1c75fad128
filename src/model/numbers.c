#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/float.h"

#include "model/numbers.h"

/* People store rounded probabilities. A sum that is off only in its last bits is left alone. */
#define MAX_ROUNDING 0.020000001
#define MIN_ROUNDING 1e-12

void
check_length(const Document *array, int length, int expected, const char *each)
{
	if (length != expected)
		document_reject(array, psprintf("has length %d, but must have %d: one for each %s", length,
		                                expected, each));
}

void
read_numbers(const Document *array, int count, const char *each, double *numbers, size_t stride)
{
	CHECK_FOR_INTERRUPTS();
	check_length(array, document_count_numbers(array), count, each);
	for (int i = 0; i < count; i++)
		numbers[i * stride] = array->numbers[i];
}

char *
number_text(double number)
{
	return double_to_shortest_decimal(number);
}

void
write_number(StringInfo text, const char *before, double number)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	appendStringInfoString(text, before);
	appendBinaryStringInfo(text, digits, double_to_shortest_decimal_bufn(number, digits));
}

void
write_numbers(StringInfo text, const char *before, int count, const double *numbers, size_t stride)
{
	CHECK_FOR_INTERRUPTS();
	appendStringInfoString(text, before);
	for (int i = 0; i < count; i++)
		write_number(text, i == 0 ? "[" : ", ", numbers[i * stride]);
	appendStringInfoChar(text, ']');
}

void
finish_shares(double *shares, int count, const char *name)
{
	double sum = 0;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < count; i++)
	{
		if (shares[i] < 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("%s must not be negative, but one is %s", name,
			               float8out_internal(shares[i])));
		sum += shares[i];
	}
	if (fabs(sum - 1) > MAX_ROUNDING)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must sum to 1, but sum to %s", name, float8out_internal(sum)),
		        errhint("Divide each by their sum."));
	if (fabs(sum - 1) > MIN_ROUNDING)
		for (int i = 0; i < count; i++)
			shares[i] /= sum;
}

void
reject_overflow(void)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
	        errmsg("features are too large for the model to score"),
	        errhint("Rescale them, or leave the row out."));
}
