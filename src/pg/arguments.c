#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/arguments.h"
#include "pg/state.h"

#define MAX_NAMES 2000

int
argument_position(FunctionCallInfo fcinfo, const char *name)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	Oid *types;
	char **names;
	char *modes;

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	get_func_arg_info(function, &types, &names, &modes);
	ReleaseSysCache(function);
	for (int i = 0; names && i < PG_NARGS(); i++)
		if (strcmp(names[i], name) == 0)
			return i;
	return NO_ARGUMENT;
}

Datum
argument_required(FunctionCallInfo fcinfo, int position, const char *name)
{
	if (PG_ARGISNULL(position))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be NULL", name),
		        errhint("Give a value, or leave the argument out if it has a default."));
	return PG_GETARG_DATUM(position);
}

char *
argument_text(FunctionCallInfo fcinfo, int position, const char *name)
{
	return TextDatumGetCString(argument_required(fcinfo, position, name));
}

double
argument_float(FunctionCallInfo fcinfo, int position, const char *name)
{
	return DatumGetFloat8(argument_required(fcinfo, position, name));
}

char *
argument_optional_text(FunctionCallInfo fcinfo, int position)
{
	return argument_is_given(fcinfo, position) ? TextDatumGetCString(PG_GETARG_DATUM(position))
	                                           : NULL;
}

List *
argument_names(FunctionCallInfo fcinfo, int position, const char *name, bool required)
{
	if (!argument_is_given(fcinfo, position) && !required)
		return NIL;

	ArrayType *array = DatumGetArrayTypeP(argument_required(fcinfo, position, name));
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	List *names = NIL;
	Datum *elements;

	if (ARR_NDIM(array) > 1 || array_contains_nulls(array) || (required && count == 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must be a flat array of one or more names, without NULLs", name),
		        errhint("Write it like '{sex,race}'."));
	if (count > MAX_NAMES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("%s has %d names, but at most %d are supported", name, count, MAX_NAMES));
	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, NULL, &count);
	for (int i = 0; i < count; i++)
	{
		char *element = TextDatumGetCString(elements[i]);

		CHECK_FOR_INTERRUPTS();
		for (int earlier = 0; earlier < i; earlier++)
			if (strcmp(element, list_nth(names, earlier)) == 0)
				ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				        errmsg("%s has \"%s\" twice", name, element),
				        errhint("Give each name once."));
		names = lappend(names, element);
	}
	return names;
}

int64
argument_optional_count(FunctionCallInfo fcinfo, int position, const char *name)
{
	if (PG_ARGISNULL(position))
		return 0;
	if (PG_GETARG_INT64(position) < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must be 1 or more, but is %lld", name,
		               (long long) PG_GETARG_INT64(position)),
		        errhint("Pass NULL for no limit."));
	return PG_GETARG_INT64(position);
}

double
check_confidence(double confidence)
{
	if (!(confidence > 0 && confidence < 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("confidence must be above 0 and below 1, but is %s",
		               float8out_internal(confidence)),
		        errhint("Write 95%% as 0.95."));
	return confidence;
}

double
check_tolerance(double tolerance)
{
	if (!(tolerance >= 0 && isfinite(tolerance)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("tolerance must be a finite number, 0 or more, but is %s",
		               float8out_internal(tolerance)),
		        errhint("It is the envy to overlook, in the units of utility."));
	return tolerance;
}

double
check_range(double value, const char *name, double lowest, double highest)
{
	if (!(value >= lowest && value <= highest))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must be between %s and %s, but is %s", name, float8out_internal(lowest),
		               float8out_internal(highest), float8out_internal(value)));
	return value;
}

void
reject_changed_argument(const char *name)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("%s must be the same in every row", name),
	        errhint("Pass a constant, or GROUP BY what it depends on."));
}

void
notice_skipped(int64 skipped)
{
	if (skipped > 0)
		ereport(NOTICE,
		        errmsg_plural("skipped %lld row with a NULL", "skipped %lld rows with a NULL",
		                      skipped, (long long) skipped));
}

static void
notice_total(Datum total)
{
	notice_skipped(*(int64 *) DatumGetPointer(total));
}

static void
notice_most_in_a_frame(Datum most)
{
	ereport(NOTICE, errmsg("skipped rows with a NULL, up to %lld in a window frame",
	                       (long long) *(int64 *) DatumGetPointer(most)));
}

void
notice_skipped_in_groups(FunctionCallInfo fcinfo, int64 skipped)
{
	if (skipped == 0)
		return;

	int caller = AggCheckCallContext(fcinfo, NULL);
	bool frames_overlap = caller == AGG_CONTEXT_WINDOW;
	int64 *count = fcinfo->flinfo->fn_extra;

	if (!caller)
	{
		notice_skipped(skipped);
		return;
	}
	if (!count)
	{
		/* The aggregate's own contexts shut down after each group; this one lasts for the query. */
		EState *query = ((PlanState *) fcinfo->context)->state;

		count = MemoryContextAllocZero(query->es_query_cxt, sizeof(int64));
		RegisterExprContextCallback(CreateExprContext(query),
		                            frames_overlap ? notice_most_in_a_frame : notice_total,
		                            PointerGetDatum(count));
		fcinfo->flinfo->fn_extra = count;
	}
	*count = frames_overlap ? Max(*count, skipped) : state_add_counts(*count, skipped);
}

const char *
extension_schema(FunctionCallInfo fcinfo)
{
	return quote_identifier(get_namespace_name(get_func_namespace(fcinfo->flinfo->fn_oid)));
}
