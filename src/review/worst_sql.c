/* worst_subgroups(). */
#include "postgres.h"

#include "core/review/subgroups.h"
#include "pg/arguments.h"
#include "pg/hints.h"
#include "review/analysis.h"
#include "review/worst.h"

#define MAX_LISTED_SUBGROUPS 100

enum
{
	ARG_COLUMNS = 1,
	ARG_METRIC = 4,
	ARG_DEPTH,
	ARG_TOP
};

static Metric
read_metric(const char *name, const GroupRequest *request)
{
	const char *known[METRIC_AUC + 1] = {};
	int count = 0;

	for (Metric metric = 0; metric < METRIC_AUC; metric++)
	{
		if (metric == METRIC_IMPACT_RATIO)
			continue;
		known[count++] = metric_name(metric);
		if (pg_strcasecmp(name, metric_name(metric)) != 0)
			continue;
		if (metric_needs_label(metric) && !request->label)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("metric \"%s\" needs label", name));
		return metric;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("unknown value \"%s\" in metric", name), errhint_known_names(name, known));
}

static int
read_count(FunctionCallInfo fcinfo, int position, const char *name, int most)
{
	return (int) check_range(DatumGetInt32(argument_required(fcinfo, position, name)), name, 1,
	                         most);
}

PG_FUNCTION_INFO_V1(worst_subgroups);
Datum
worst_subgroups(PG_FUNCTION_ARGS)
{
	GroupCall call = {};
	GroupAudit audit;
	ListCell *cell;

	group_call_begin(&call, fcinfo);
	group_request_settle(&call.request);

	WorstRequest request = {call.request,
	                        source_columns(call.source,
	                                       argument_names(fcinfo, ARG_COLUMNS, "columns", true),
	                                       "columns"),
	                        group_call_columns(&call, fcinfo, "categorical"),
	                        read_metric(argument_text(fcinfo, ARG_METRIC, "metric"), &call.request),
	                        read_count(fcinfo, ARG_DEPTH, "depth", MAX_SUBGROUP_DEPTH),
	                        read_count(fcinfo, ARG_TOP, "top", MAX_LISTED_SUBGROUPS)};
	List *found = find_worst(call.source, &request, &audit);

	foreach (cell, found)
	{
		const WorstSubgroup *subgroup = lfirst(cell);

		result_add_pointer(&call.result, subgroup->subject);
		result_add_integer(&call.result, subgroup->people);
		result_add_parity(&call.result, (Parity){subgroup->value, subgroup->interval});
		result_add_float(&call.result, subgroup->overall);
		result_add_datum(&call.result, BoolGetDatum(subgroup->is_significant));
		result_end_row(&call.result);
	}
	return group_call_end(&call, &audit);
}
