/* group_means() and group_calibration(). */
#include "postgres.h"

#include "groups/reference.h"
#include "pg/arguments.h"
#include "pg/text.h"
#include "review/means.h"
#include "review/score_bins.h"

/* `value` or `score`. */
#define ARG_AMOUNT 2
#define ARG_LABEL 3

typedef struct AmountCall
{
	Analysis analysis;
	Bands bands;
} AmountCall;

static Analysis
read_amounts(GroupCall *call, FunctionCallInfo fcinfo, const char *name)
{
	request_read_amounts(&call->request, argument_column(fcinfo, ARG_AMOUNT, name, call->source));
	group_request_settle(&call->request);
	return analysis_begin(call->source, &call->request,
	                      reference_read(call->source, &call->request, call->named_reference));
}

static void
add_inference(GroupCall *call, const GroupCounts *group, const char *note, bool is_told,
              double weighted)
{
	if (call->request.membership && !group->is_unknown)
		add_note(&note, is_told ? MEMBERSHIP_NOTE : UNTOLD_NOTE);
	result_add_text(&call->result, note);
	result_add_float(&call->result, weighted);
	result_end_row(&call->result);
}

static void
write_means(GroupCall *call, const GroupAudit *audit, const GroupTable *table)
{
	const Analysis *analysis = &((const AmountCall *) call->context)->analysis;
	const GroupCounts *reference = analysis_reference(analysis, table);
	double confidence = call->request.confidence;
	ResultBuilder *result = &call->result;

	for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
	     group++)
	{
		const char *note = analysis_left_out(analysis, table, group, reference);
		const Mean *mean = group->figures;
		const Mean *other = note ? NULL : reference->figures;
		Parity gaps[] = {NO_PARITY, NO_PARITY, NO_PARITY};

		if (other)
		{
			gaps[0] = mean_parity(mean, other, FORM_DIFFERENCE, confidence);
			gaps[1] = mean_parity(mean, other, FORM_RATIO, confidence);
			gaps[2] = mean_standardized(mean, other, confidence);
		}
		group_call_add_names(call, table, group);
		result_add_integer(result, group_people(group, METRIC_SELECTION_RATE));
		result_add_parity(result, (Parity){mean->value, mean_range(mean, confidence)});
		result_add_float(result, sqrt(mean->spread));
		result_add_pointer(result, other ? reference->subject : NULL);
		for (size_t i = 0; i < lengthof(gaps); i++)
			result_add_parity(result,
			                  group == reference ? (Parity){gaps[i].value, {NAN, NAN}} : gaps[i]);
		result_add_float(result, other && other != mean ? mean_p_value(mean, other) : NAN);
		add_inference(call, group, note, !isnan(mean->value), mean->weighted);
	}
}

PG_FUNCTION_INFO_V1(group_means);
Datum
group_means(PG_FUNCTION_ARGS)
{
	AmountCall amounts;
	GroupCall call = {.context = &amounts};

	group_call_begin(&call, fcinfo);
	amounts.analysis = read_amounts(&call, fcinfo, "value");
	measure_means(&amounts.analysis, NULL);
	rows_end(amounts.analysis.audit.rows);
	group_call_write(&call, &amounts.analysis.audit, write_means);
	return group_call_end(&call, &amounts.analysis.audit);
}

static void
write_bins(GroupCall *call, const GroupAudit *audit, const GroupTable *table)
{
	const AmountCall *amounts = call->context;
	const Bands *bands = &amounts->bands;
	const GroupCounts *reference = analysis_reference(&amounts->analysis, table);
	double confidence = call->request.confidence;
	ResultBuilder *result = &call->result;

	for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
	     group++)
		for (int i = 0; i < bands->count; i++)
		{
			const CalibrationBin *bin = (const CalibrationBin *) group->figures + i;
			const char *note = analysis_left_out(&amounts->analysis, table, group, reference);

			if (bin->rate.rows == 0 && isnan(bin->weighted_rate))
				continue;

			Parity gap =
			    note ? NO_PARITY
			         : bin_gap(bin, (const CalibrationBin *) reference->figures + i, confidence);

			group_call_add_names(call, table, group);
			result_add_integer(result, i + 1);
			result_add_interval(result, (Range){bands->lowest[i], bands->highest[i]});
			result_add_integer(result, (int64) rint(bin->rate.rows));
			result_add_float(result, rate_is_defined(bin->rate)
			                             ? bands->lowest[i] +
			                                   bin->score * (bands->highest[i] - bands->lowest[i])
			                             : NAN);
			result_add_parity(
			    result, (Parity){rate_value(bin->rate), rate_interval(bin->rate, confidence)});
			result_add_pointer(result, note ? NULL : reference->subject);
			result_add_parity(result, group == reference ? (Parity){gap.value, {NAN, NAN}} : gap);
			if (!note && isnan(gap.value) && rate_is_defined(bin->rate))
				note = "undefined for the reference group";
			add_inference(call, group, note, rate_is_defined(bin->rate), bin->weighted_rate);
		}
}

PG_FUNCTION_INFO_V1(group_calibration);
Datum
group_calibration(PG_FUNCTION_ARGS)
{
	AmountCall amounts;
	GroupCall call = {.context = &amounts};
	int bins = DatumGetInt32(argument_required(fcinfo, argument_position(fcinfo, "bins"), "bins"));

	check_range(bins, "bins", 1, MAX_SCORE_BINS);
	argument_required(fcinfo, ARG_LABEL, "label");
	group_call_begin(&call, fcinfo);
	amounts.analysis = read_amounts(&call, fcinfo, "score");
	amounts.bands = measure_calibration(&amounts.analysis, bins);
	rows_end(amounts.analysis.audit.rows);
	group_call_write(&call, &amounts.analysis.audit, write_bins);
	return group_call_end(&call, &amounts.analysis.audit);
}
