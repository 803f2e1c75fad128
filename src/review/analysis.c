#include "postgres.h"

#include "utils/float.h"

#include "groups/reference.h"
#include "review/analysis.h"

bool
amount_is_known(double amount, const SourceColumn *column)
{
	if (unlikely(fabs(amount) > MAX_AMOUNT))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("%s column \"%s\" has %s, but at most %g is supported", column->argument,
		               column->name, float8out_internal(amount), MAX_AMOUNT),
		        errhint("Make it NULL, or leave the row out."));
	return !isnan(amount);
}

static bool
read_amount(void *column, const Datum *values, const bool *nulls, double *numbers)
{
	return !nulls[0] && amount_is_known(numbers[0] = DatumGetFloat8(values[0]), column);
}

void
request_read_amounts(GroupRequest *request, const SourceColumn *column)
{
	column = reading_numbers(request->reading, column, "a number");
	request->values =
	    (RowValues){list_make1(column_as_float(column)), read_amount, (void *) column};
}

Analysis
analysis_begin(const Source *source, const GroupRequest *request, List *reference)
{
	Analysis analysis = {group_audit(source, request)};

	analysis.reference = reference_match(reference, &analysis.audit, true);
	return analysis;
}

const GroupCounts *
analysis_reference(const Analysis *analysis, const GroupTable *table)
{
	int position =
	    reference_find(analysis->reference, &analysis->audit, table, analysis_metric(analysis));

	return position == NO_GROUP ? NULL : &table->groups[position];
}

const char *
analysis_left_out(const Analysis *analysis, const GroupTable *table, const GroupCounts *group,
                  const GroupCounts *reference)
{
	if (!group_is_compared(table, group, analysis_metric(analysis)))
		return why_left_out(group, analysis_metric(analysis));
	return reference ? NULL : "no reference group to compare with";
}

void
result_add_parity(ResultBuilder *result, Parity parity)
{
	result_add_float(result, parity.value);
	result_add_interval(result, parity.interval);
}
