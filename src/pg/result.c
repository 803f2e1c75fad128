#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "core/base/work.h"
#include "pg/result.h"

void
result_begin_set(ResultBuilder *result, FunctionCallInfo fcinfo)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
	result->columns = set->setDesc;
	result->rows = set->setResult;
	result->filled = 0;
}

static void
finish_row(ResultBuilder *result)
{
	if (result->filled != result->columns->natts)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("the result has %d columns, but its type has %d", result->filled,
		               result->columns->natts),
		        errhint("Run ALTER EXTENSION envyfree UPDATE."));
	result->filled = 0;
}

void
result_end_row(ResultBuilder *result)
{
	work_check_interrupts();
	finish_row(result);
	tuplestore_putvalues(result->rows, result->columns, result->values, result->nulls);
}

void
result_begin_record(ResultBuilder *result, FunctionCallInfo fcinfo)
{
	FmgrInfo *function = fcinfo->flinfo;

	/* A final function runs once a group, and the lookup would cost more than a small group. */
	if (!function->fn_extra)
	{
		MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
		TupleDesc columns;

		if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		function->fn_extra = BlessTupleDesc(columns);
		MemoryContextSwitchTo(caller);
	}
	result->columns = function->fn_extra;
	result->rows = NULL;
	result->filled = 0;
}

Datum
result_end_record(ResultBuilder *result)
{
	finish_row(result);
	return HeapTupleGetDatum(heap_form_tuple(result->columns, result->values, result->nulls));
}

static void
add(ResultBuilder *result, Datum value, bool is_null)
{
	Assert(result->filled < RESULT_MAX_COLUMNS);
	result->values[result->filled] = value;
	result->nulls[result->filled++] = is_null;
}

void
result_add_null(ResultBuilder *result)
{
	add(result, 0, true);
}

void
result_add_datum(ResultBuilder *result, Datum value)
{
	add(result, value, false);
}

void
result_add_integer(ResultBuilder *result, int64 value)
{
	add(result, Int64GetDatum(value), false);
}

void
result_add_float(ResultBuilder *result, double value)
{
	/* Adding 0 turns -0 into 0. */
	add(result, Float8GetDatum(value + 0.0), isnan(value));
}

void
result_add_interval(ResultBuilder *result, Range interval)
{
	result_add_float(result, interval.low);
	result_add_float(result, interval.high);
}

void
result_add_pointer(ResultBuilder *result, const void *varlena)
{
	add(result, PointerGetDatum(varlena), varlena == NULL);
}

void
result_add_text(ResultBuilder *result, const char *value)
{
	result_add_pointer(result, value ? cstring_to_text(value) : NULL);
}

void
result_add_names(ResultBuilder *result, List *names)
{
	int count = list_length(names);
	Datum *elements = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
		elements[i] = CStringGetTextDatum(list_nth(names, i));
	result_add_pointer(result, construct_array(elements, count, TEXTOID, -1, false, TYPALIGN_INT));
}
