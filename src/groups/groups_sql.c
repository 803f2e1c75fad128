/* group_fairness() and fairness_gaps(). */
#include "postgres.h"

#include "utils/memutils.h"

#include "groups/compare.h"
#include "groups/reference.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/result.h"

enum
{
	ARG_SOURCE,
	ARG_GROUPS,
	ARG_PREDICTION,
	ARG_LABEL,
	ARG_POSITIVE,
	ARG_THRESHOLD,
	ARG_ABOVE_MEDIAN,
	ARG_MULTICLASS,
	ARG_WEIGHT,
	ARG_WITHIN,
	ARG_REFERENCE /* fairness_gaps() has none */
};

/* The arguments after those, counted from the first. */
enum
{
	ARG_MIN_SIZE,
	ARG_CONFIDENCE,
	ARG_UNKNOWN, /* from here on, an installed version 0.1.0 has none */
	ARG_FAVORABLE,
	ARG_LABEL_POSITIVE,
	ARG_COUNT,
	ARG_PERSON
};

typedef void (*ComparisonWriter)(ResultBuilder *result, const Comparison *comparison);

static List *
argument_classes(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NIL : list_make1(argument_optional_text(fcinfo, position));
}

static GroupRequest
read_request(FunctionCallInfo fcinfo, const Source *source, int later)
{
	GroupRequest request = {reading_begin(fcinfo, later + ARG_UNKNOWN), .threshold = NAN};

	request.groups =
	    source_columns(source, argument_names(fcinfo, ARG_GROUPS, "groups", true), "groups");
	request.prediction = argument_column(fcinfo, ARG_PREDICTION, "prediction", source);
	request.label = argument_optional_column(fcinfo, ARG_LABEL, "label", source);
	request.positive = argument_classes(fcinfo, ARG_POSITIVE);
	if (!PG_ARGISNULL(ARG_THRESHOLD))
		request.threshold =
		    check_range(PG_GETARG_FLOAT8(ARG_THRESHOLD), "threshold", -INFINITY, INFINITY);
	request.above_median =
	    DatumGetBool(argument_required(fcinfo, ARG_ABOVE_MEDIAN, "above_median"));
	request.multiclass = DatumGetBool(argument_required(fcinfo, ARG_MULTICLASS, "multiclass"));
	request.weight = argument_optional_column(fcinfo, ARG_WEIGHT, "weight", source);
	request.within =
	    source_columns(source, argument_names(fcinfo, ARG_WITHIN, "within", false), "within");
	request.confidence = argument_float(fcinfo, later + ARG_CONFIDENCE, "confidence");
	if (PG_NARGS() <= later + ARG_UNKNOWN)
		request.min_size =
		    fmax(1, (double) argument_optional_count(fcinfo, later + ARG_MIN_SIZE, "min_size"));
	else
	{
		request.min_size =
		    PG_ARGISNULL(later + ARG_MIN_SIZE) ? 1 : PG_GETARG_FLOAT8(later + ARG_MIN_SIZE);
		request.favorable = argument_classes(fcinfo, later + ARG_FAVORABLE);
		request.label_positive = argument_classes(fcinfo, later + ARG_LABEL_POSITIVE);
		request.count = argument_optional_column(fcinfo, later + ARG_COUNT, "count", source);
		request.person = argument_optional_column(fcinfo, later + ARG_PERSON, "person", source);
	}
	group_request_settle(&request);
	return request;
}

static void
write_metrics(ResultBuilder *result, const Comparison *comparison)
{
	const GroupTable *table = comparison->table;
	Standings selection = standings_of(comparison_extremes(comparison, METRIC_SELECTION_RATE));

	for (int i = 0; i < table->group_count; i++)
		for (int metric = 0; metric < audit_metric_count(comparison->audit); metric++)
		{
			GroupEstimate estimate = comparison_estimate(comparison, &selection, i, metric);
			bool is_rate = metric != METRIC_IMPACT_RATIO && metric != METRIC_AUC;

			result_add_names(result, table->attribute_names);
			result_add_pointer(result, table->stratum);
			result_add_pointer(result, table->groups[i].subject);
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
			}
			result_end_row(result);
		}
}

static void
write_gaps(ResultBuilder *result, const Comparison *comparison)
{
	const GroupTable *table = comparison->table;

	for (int measure = 0; measure < audit_measure_count(comparison->audit); measure++)
	{
		const char *note;
		Gap gaps[FORM_COUNT];

		comparison_gaps(comparison, measure, gaps, &note);

		Gap gap = gaps[FORM_DIFFERENCE];
		Parity difference = gap_shown(gap.parity, FORM_DIFFERENCE);

		result_add_names(result, table->attribute_names);
		result_add_pointer(result, table->stratum);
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
		result_end_row(result);
	}
}

static Datum
run_audit(FunctionCallInfo fcinfo, bool has_reference, ComparisonWriter write)
{
	ResultBuilder result;
	ListCell *cell;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();
	Source *source = source_open(argument_text(fcinfo, ARG_SOURCE, "source"));
	GroupRequest request = read_request(fcinfo, source, ARG_REFERENCE + has_reference);
	List *names = reference_read(
	    source, &request,
	    has_reference && !PG_ARGISNULL(ARG_REFERENCE) ? PG_GETARG_JSONB_P(ARG_REFERENCE) : NULL);
	GroupAudit audit = group_audit(source, &request);
	List *reference = reference_match(names, &audit, true);
	MemoryContext scratch =
	    AllocSetContextCreate(job.memory, "envyfree comparison", ALLOCSET_DEFAULT_SIZES);

	reading_notify(request.reading);
	notice_skipped(audit.skipped);
	if (audit.unlabelled > 0)
		ereport(NOTICE,
		        errmsg_plural("skipped %lld row with a NULL label, except in selection rates",
		                      "skipped %lld rows with a NULL label, except in selection rates",
		                      audit.unlabelled, (long long) audit.unlabelled));
	MemoryContextSwitchTo(scratch);
	foreach (cell, audit.tables)
	{
		work_progress("comparing groups", foreach_current_index(cell), list_length(audit.tables));
		for (int class_index = 0; class_index < list_length(audit.classes); class_index++)
		{
			Comparison comparison = comparison_begin(&audit, lfirst(cell), class_index, reference);

			write(&result, &comparison);
			MemoryContextReset(scratch);
		}
	}
	job_end(&job);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(group_fairness);
Datum
group_fairness(PG_FUNCTION_ARGS)
{
	return run_audit(fcinfo, true, write_metrics);
}

PG_FUNCTION_INFO_V1(fairness_gaps);
Datum
fairness_gaps(PG_FUNCTION_ARGS)
{
	return run_audit(fcinfo, false, write_gaps);
}
