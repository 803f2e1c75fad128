#include "postgres.h"

#include <math.h>

#include "utils/float.h"
#include "utils/numeric.h"

#include "envy/summary.h"
#include "pg/arguments.h"
#include "pg/settings.h"

static void
check_same_settings(const SummaryHead *head, double tolerance, double confidence)
{
	if (unlikely(tolerance != head->tolerance))
		reject_changed_argument("tolerance");
	if (unlikely(confidence != head->confidence))
		reject_changed_argument("confidence");
}

bool
summary_accept_row(SummaryHead *head, FunctionCallInfo fcinfo)
{
	for (int i = 1; i < PG_NARGS(); i++)
		if (PG_ARGISNULL(i))
		{
			head->skipped++;
			return false;
		}

	double tolerance = PG_NARGS() > 3 ? PG_GETARG_FLOAT8(3) : 0;
	double confidence = PG_NARGS() > 4 ? PG_GETARG_FLOAT8(4) : DEFAULT_CONFIDENCE;

	if (head->people == 0)
	{
		head->tolerance = check_tolerance(tolerance);
		head->confidence = check_confidence(confidence);
	}
	check_same_settings(head, tolerance, confidence);
	return true;
}

void
summary_merge_heads(SummaryHead *head, const SummaryHead *other)
{
	if (head->people == 0)
	{
		head->outcomes = other->outcomes;
		head->tolerance = other->tolerance;
		head->confidence = other->confidence;
	}
	else if (other->people > 0)
	{
		check_same_settings(head, other->tolerance, other->confidence);
		if (other->outcomes != head->outcomes)
			ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
			        errmsg("utility has %d elements, but other rows have %d", (int) other->outcomes,
			               (int) head->outcomes),
			        errhint("Build vectors with outcome_vector(), which names a missing outcome."));
	}
	head->people = state_add_counts(head->people, other->people);
	head->skipped = state_add_counts(head->skipped, other->skipped);
}

bool
summary_head_is_valid(const SummaryHead *head)
{
	if (!state_count_is_valid(head->people) || !state_count_is_valid(head->skipped))
		return false;
	if (head->people == 0)
		return head->outcomes == 0;
	return head->outcomes >= 1 && head->outcomes <= MAX_OUTCOMES && head->tolerance >= 0 &&
	       head->confidence > 0 && head->confidence < 1;
}

void
result_add_pair_count(ResultBuilder *result, PairCount pairs, bool is_known)
{
	const int64 unit = INT64CONST(1) << 62;
	Numeric count = int64_to_numeric((int64) (pairs % unit));

	if (pairs >= unit)
	{
		Numeric units = int64_to_numeric((int64) (pairs / unit));

		count = numeric_add_opt_error(
		    count, numeric_mul_opt_error(units, int64_to_numeric(unit), NULL), NULL);
	}
	result_add_pointer(result, is_known ? count : NULL);
}

void
result_add_exact(ResultBuilder *result, bool is_exact)
{
	if (result_has_more_columns(result))
		result_add_datum(result, BoolGetDatum(is_exact));
}

Datum
summary_record(FunctionCallInfo fcinfo, const SummaryHead *head, EnvyFigures figures,
               PairCount envious_pairs, const char *allocation_kind)
{
	int64 people = head ? head->people : 0;
	ResultBuilder result;

	result_begin_record(&result, fcinfo);
	result_add_integer(&result, people);
	result_add_integer(&result, head ? head->skipped : 0);
	result_add_pair_count(&result, envy_pair_count(people), true);
	result_add_pair_count(&result, envious_pairs, figures.is_exact);
	result_add_float(&result, figures.rate);
	result_add_interval(&result, binomial_interval(figures.rate, figures.trials,
	                                               head ? head->confidence : DEFAULT_CONFIDENCE));
	result_add_float(&result, figures.mean);
	result_add_float(&result, figures.max);
	/* A sample can show envy, but not that there is none. */
	if (figures.rate > 0 || (figures.rate == 0 && figures.is_exact))
		result_add_datum(&result, BoolGetDatum(figures.rate == 0));
	else
		result_add_null(&result);
	result_add_text(&result, allocation_kind);
	result_add_exact(&result, figures.is_exact);
	return result_end_record(&result);
}

PG_FUNCTION_INFO_V1(envy_sample_size);
Datum
envy_sample_size(PG_FUNCTION_ARGS)
{
	double margin = PG_GETARG_FLOAT8(0);
	double people = envy_people_for_margin(margin, check_confidence(PG_GETARG_FLOAT8(1)));

	if (!(margin > 0 && margin <= 1))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("margin must be above 0 and at most 1, but is %s", float8out_internal(margin)),
		    errhint("Write one percentage point as 0.01."));
	if (!FLOAT8_FITS_IN_INT64(people))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("a margin of %s needs more people than a bigint can count",
		               float8out_internal(margin)));
	PG_RETURN_INT64((int64) people);
}
