/* adjusted_gaps(). */
#include "postgres.h"

#include "groups/reference.h"
#include "pg/arguments.h"
#include "review/adjusted.h"

enum
{
	ARG_OUTCOME = 2,
	ARG_CONTROLS
};

static Parity
exponential(Parity parity)
{
	return (Parity){exp(parity.value), {exp(parity.interval.low), exp(parity.interval.high)}};
}

static void
write_gaps(GroupCall *call, const GroupAudit *audit, const GroupTable *table)
{
	const Controls *controls = call->context;
	double confidence = call->request.confidence;
	ResultBuilder *result = &call->result;

	for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
	     group++)
	{
		const AdjustedGroup *adjusted = group->figures;
		const AdjustedGap *gap = adjusted->is_adjusted ? &adjusted->gap : NULL;
		bool is_reference = adjusted->reference == group;

		group_call_add_names(call, table, group);
		result_add_integer(result, group_people(group, METRIC_SELECTION_RATE));
		result_add_float(result, adjusted->raw.value);
		result_add_pointer(result, adjusted->reference ? adjusted->reference->subject : NULL);
		result_add_float(result, adjusted->raw_difference);
		result_add_parity(result, gap ? adjusted_parity(gap, gap->difference, confidence)
		                              : (Parity){is_reference ? 0 : NAN, {NAN, NAN}});
		result_add_float(result, gap ? gap->difference.error : NAN);
		result_add_float(result, gap ? adjusted_p_value(gap) : NAN);
		result_add_parity(
		    result,
		    gap ? exponential(adjusted_parity(gap, gap->log_odds, confidence))
		        : (Parity){is_reference && controls->shape.is_logistic ? 1 : NAN, {NAN, NAN}});
		result_add_pointer(result, gap ? explained_json(controls, adjusted) : NULL);
		result_add_text(result, adjusted->note);
		result_end_row(result);
	}
}

/* One group without a figure gets a note. If no group has one, the call itself is at fault. */
static void
check_any_adjusted(const GroupAudit *audit)
{
	const char *cause = NULL;
	ListCell *cell;

	foreach (cell, audit->tables)
	{
		const GroupTable *table = lfirst(cell);

		for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
		     group++)
		{
			const AdjustedGroup *adjusted = group->figures;

			if (adjusted->is_adjusted)
				return;
			if (adjusted->reference && adjusted->reference != group &&
			    adjusted->raw.amounts.low < adjusted->raw.amounts.high)
				cause = adjusted->note;
		}
	}
	if (cause)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("no gap can be adjusted: %s", cause),
		        errhint("Leave out a control that is the decision's own rule, or the group under "
		                "another name. For decisions that follow a rule exactly, linear => true "
		                "gives an approximation."));
}

PG_FUNCTION_INFO_V1(adjusted_gaps);
Datum
adjusted_gaps(PG_FUNCTION_ARGS)
{
	bool is_linear =
	    DatumGetBool(argument_required(fcinfo, argument_position(fcinfo, "linear"), "linear"));
	GroupCall call = {};

	group_call_begin(&call, fcinfo);

	Controls *controls = controls_begin(
	    &call.request, argument_column(fcinfo, ARG_OUTCOME, "outcome", call.source),
	    source_columns(call.source, argument_names(fcinfo, ARG_CONTROLS, "controls", true),
	                   "controls"),
	    group_call_columns(&call, fcinfo, "categorical"));

	group_request_settle(&call.request);

	Analysis analysis =
	    analysis_begin(call.source, &call.request,
	                   reference_read(call.source, &call.request, call.named_reference));

	measure_adjusted(&analysis, controls, is_linear);
	rows_end(analysis.audit.rows);
	check_any_adjusted(&analysis.audit);
	call.context = controls;
	group_call_write(&call, &analysis.audit, write_gaps);
	return group_call_end(&call, &analysis.audit);
}
