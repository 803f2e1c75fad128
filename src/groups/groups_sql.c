/* group_fairness() and fairness_gaps(). */
#include "postgres.h"

#include "groups/call.h"
#include "groups/reference.h"
#include "pg/scratch.h"

typedef void (*ComparisonWriter)(GroupCall *call, const Comparison *comparison);

/* The same groups, with each person counted in each by their probability. */
static Comparison
weighted_comparison(const Comparison *comparison)
{
	Comparison weighted = *comparison;

	weighted.is_weighted = true;
	return weighted;
}

static void
write_metrics(GroupCall *call, const Comparison *comparison)
{
	ResultBuilder *result = &call->result;
	const GroupTable *table = comparison->table;
	Standings selection = standings_of(comparison_extremes(comparison, METRIC_SELECTION_RATE));
	Comparison weighted = weighted_comparison(comparison);
	Standings weighted_selection =
	    call->request.membership
	        ? standings_of(comparison_extremes(&weighted, METRIC_SELECTION_RATE))
	        : selection;

	for (int i = 0; i < table->group_count; i++)
		for (int metric = 0; metric < audit_metric_count(comparison->audit); metric++)
		{
			GroupEstimate estimate = comparison_estimate(comparison, &selection, i, metric);
			bool is_rate = metric != METRIC_IMPACT_RATIO && metric != METRIC_AUC;

			group_call_add_names(call, table, &table->groups[i]);
			result_add_text(result, comparison_class(comparison, metric));
			result_add_text(result, metric_name(metric));
			result_add_integer(result, group_people(&table->groups[i], metric));
			result_add_float(result, estimate.value);
			result_add_interval(result, estimate.interval);
			result_add_pointer(result, estimate.reference ? estimate.reference->subject : NULL);
			result_add_float(result, estimate.parity[FORM_DIFFERENCE].value);
			result_add_float(result, estimate.parity[FORM_RATIO].value);
			result_add_float(result, estimate.p_value);
			result_add_text(result, estimate.note);
			result_add_float(result, is_rate ? estimate.rate.part : NAN);
			result_add_float(result, is_rate ? estimate.rate.whole : NAN);
			if (result_has_more_columns(result))
			{
				result_add_interval(result, estimate.parity[FORM_DIFFERENCE].interval);
				result_add_interval(result, estimate.parity[FORM_RATIO].interval);
				result_add_float(
				    result,
				    call->request.membership
				        ? comparison_estimate(&weighted, &weighted_selection, i, metric).value
				        : NAN);
			}
			result_end_row(result);
		}
}

static void
write_weighted_gap(GroupCall *call, const Comparison *comparison, Measure measure)
{
	Comparison weighted = weighted_comparison(comparison);
	Gap gaps[FORM_COUNT] = {{{NAN}}, {{NAN}}};
	const char *note;

	if (call->request.membership)
		comparison_gaps(&weighted, measure, gaps, &note);
	result_add_float(&call->result, -gaps[FORM_DIFFERENCE].parity.value);
	result_add_float(&call->result, gaps[FORM_RATIO].parity.value);
}

static void
write_gaps(GroupCall *call, const Comparison *comparison)
{
	ResultBuilder *result = &call->result;
	const GroupTable *table = comparison->table;

	for (int measure = 0; measure < audit_measure_count(comparison->audit); measure++)
	{
		const char *note;
		Gap gaps[FORM_COUNT];

		comparison_gaps(comparison, measure, gaps, &note);

		Gap gap = gaps[FORM_DIFFERENCE];
		Parity difference = gap_shown(gap.parity, FORM_DIFFERENCE);

		group_call_add_names(call, table, NULL);
		result_add_text(result, comparison_class(comparison, measured_metrics[measure].metrics[0]));
		result_add_text(result, measure_names[measure]);
		result_add_float(result, difference.value);
		result_add_interval(result, difference.interval);
		result_add_float(result, gaps[FORM_RATIO].parity.value);
		result_add_interval(result, gaps[FORM_RATIO].parity.interval);
		result_add_pointer(result,
		                   gap.lowest == NO_GROUP ? NULL : table->groups[gap.lowest].subject);
		result_add_pointer(result,
		                   gap.highest == NO_GROUP ? NULL : table->groups[gap.highest].subject);
		result_add_text(result, note);
		if (result_has_more_columns(result))
			write_weighted_gap(call, comparison, measure);
		result_end_row(result);
	}
}

static void
write_classes(GroupCall *call, const GroupAudit *audit, const GroupTable *table)
{
	ComparisonWriter write = *(const ComparisonWriter *) call->context;

	for (int class_index = 0; class_index < list_length(audit->classes); class_index++)
	{
		MemoryContext caller = begin_scratch();
		Comparison comparison = comparison_begin(audit, table, class_index, call->reference);

		write(call, &comparison);
		drop_scratch(caller);
	}
}

static Datum
run_audit(FunctionCallInfo fcinfo, ComparisonWriter write)
{
	GroupCall call = {.context = &write};

	group_call_begin(&call, fcinfo);
	group_request_settle(&call.request);

	List *names = reference_read(call.source, &call.request, call.named_reference);
	GroupAudit audit = group_audit(call.source, &call.request);

	call.reference = reference_match(names, &audit, true);
	group_call_write(&call, &audit, write_classes);
	return group_call_end(&call, &audit);
}

PG_FUNCTION_INFO_V1(group_fairness);
Datum
group_fairness(PG_FUNCTION_ARGS)
{
	return run_audit(fcinfo, write_metrics);
}

PG_FUNCTION_INFO_V1(fairness_gaps);
Datum
fairness_gaps(PG_FUNCTION_ARGS)
{
	return run_audit(fcinfo, write_gaps);
}
