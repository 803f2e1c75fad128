/* threshold_frontier(). */
#include "postgres.h"

#include "core/base/sort.h"
#include "pg/arguments.h"
#include "pg/vector.h"
#include "review/analysis.h"
#include "review/cutoffs.h"

enum
{
	ARG_SCORE = 2,
	ARG_MEASURE = 4,
	ARG_THRESHOLDS
};

static void
write_effect(void *context, const CutoffEffect *effect)
{
	GroupCall *call = context;
	const Gap *gap = &effect->gaps[FORM_DIFFERENCE];

	group_call_add_names(call, effect->table, NULL);
	result_add_float(&call->result, effect->threshold);
	result_add_float(&call->result, effect->selection_rate);
	result_add_float(&call->result, effect->accuracy);
	result_add_parity(&call->result, gap_shown(gap->parity, FORM_DIFFERENCE));
	result_add_parity(&call->result, effect->gaps[FORM_RATIO].parity);
	result_add_pointer(&call->result,
	                   gap->lowest == NO_GROUP ? NULL : effect->table->groups[gap->lowest].subject);
	result_add_pointer(&call->result, gap->highest == NO_GROUP
	                                      ? NULL
	                                      : effect->table->groups[gap->highest].subject);
	result_add_text(&call->result, effect->note);
	result_end_row(&call->result);
}

static void
read_thresholds(CutoffSweep *sweep, Datum array)
{
	Vector given;

	if (!vector_read(&given, array, "thresholds"))
		reject_null_element("thresholds");
	vector_check_max_length(&given, "thresholds", MAX_CUTOFFS);
	sweep->thresholds =
	    memcpy(WORK_ALLOC(double, given.length), given.values, given.length * sizeof(double));
	sweep->steps = (int) sort_distinct(sweep->thresholds, given.length);
}

PG_FUNCTION_INFO_V1(threshold_frontier);
Datum
threshold_frontier(PG_FUNCTION_ARGS)
{
	GroupCall call = {};

	group_call_begin(&call, fcinfo);
	call.request.prediction = argument_column(fcinfo, ARG_SCORE, "score", call.source);
	call.request.threshold = 0;
	call.request.tries_thresholds = true;
	group_request_settle(&call.request);

	CutoffSweep sweep = {
	    call.request,    measure_named(argument_text(fcinfo, ARG_MEASURE, "measure"), "measure"),
	    DEFAULT_CUTOFFS, NULL,
	    write_effect,    &call};

	if (sweep.measure != MEASURE_DEMOGRAPHIC_PARITY && !call.request.label)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("measure \"%s\" needs label", measure_names[sweep.measure]));
	if (!PG_ARGISNULL(ARG_THRESHOLDS))
		read_thresholds(&sweep, PG_GETARG_DATUM(ARG_THRESHOLDS));

	GroupAudit counts = sweep_cutoffs(call.source, &sweep);

	return group_call_end(&call, &counts);
}
