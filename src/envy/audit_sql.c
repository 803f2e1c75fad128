/* The envy functions that take a source. */
#include "postgres.h"

#include "envy/between_groups.h"
#include "envy/distribution.h"
#include "envy/individuals.h"
#include "envy/pairs.h"
#include "envy/population_reader.h"
#include "envy/summary.h"
#include "pg/arguments.h"
#include "pg/eligible.h"
#include "pg/job.h"

/* Of group_envy, the only one with groups. */
#define ARG_UNKNOWN 6

typedef struct Call
{
	Job job;
	ResultBuilder result;
	EnvyColumns columns;
	Population *population;
} Call;

/* Reads the source. The numbers are positions of arguments; allocation comes after utility. */
static void
begin_call(Call *call, FunctionCallInfo fcinfo, int utility, int id, int groups, int eligible)
{
	result_begin_set(&call->result, fcinfo);
	call->job = job_begin();

	Source *source = source_open(argument_text(fcinfo, 0, "source"));

	call->columns =
	    (EnvyColumns){reading_begin(fcinfo, groups == NO_ARGUMENT ? NO_ARGUMENT : ARG_UNKNOWN)};
	if (id != NO_ARGUMENT)
		call->columns.id = argument_column(fcinfo, id, "id", source);
	if (groups != NO_ARGUMENT)
		call->columns.groups =
		    source_columns(source, argument_names(fcinfo, groups, "groups", true), "groups");
	call->columns.utility =
	    eligible_utility_column(argument_column(fcinfo, utility, "utility", source),
	                            argument_optional_column(fcinfo, eligible, "eligible", source),
	                            call->columns.reading->schema);
	call->columns.allocation = argument_column(fcinfo, utility + 1, "allocation", source);
	call->population = population_read(source, &call->columns);
	reading_notify(call->columns.reading);
	notice_skipped(call->population->skipped);
	if (call->population->samples)
		notice_estimate(call->population->people);
}

static Datum
end_call(Call *call)
{
	population_end(call->population);
	job_end(&call->job);
	return (Datum) 0;
}

static double
tolerance_argument(FunctionCallInfo fcinfo, int position)
{
	return check_tolerance(argument_float(fcinfo, position, "tolerance"));
}

/* (source, tolerance, top, id, utility, allocation, eligible) */
PG_FUNCTION_INFO_V1(envy_pairs);
Datum
envy_pairs(PG_FUNCTION_ARGS)
{
	double tolerance = tolerance_argument(fcinfo, 1);
	int64 top = argument_optional_count(fcinfo, 2, "top");
	Call call;

	begin_call(&call, fcinfo, 4, 3, NO_ARGUMENT, 6);
	if (call.population->people > 0)
		write_pairs(&call.result, call.population, tolerance, top);
	return end_call(&call);
}

/* (source, tolerance, id, utility, allocation, eligible) */
PG_FUNCTION_INFO_V1(envy_individuals);
Datum
envy_individuals(PG_FUNCTION_ARGS)
{
	double tolerance = tolerance_argument(fcinfo, 1);
	Call call;

	begin_call(&call, fcinfo, 3, 2, NO_ARGUMENT, 5);
	if (call.population->people > 0)
		write_individuals(&call.result, call.population, tolerance);
	return end_call(&call);
}

static void
write_group_row(ResultBuilder *result, const GroupEnvy *envy, Jsonb *envier, Jsonb *envied)
{
	result_add_pointer(result, envier);
	result_add_pointer(result, envied);
	result_add_integer(result, envy->envier->people);
	result_add_pair_count(result, envy->pairs, true);
	result_add_pair_count(result, envy->envious_pairs, envy->figures.is_exact);
	result_add_float(result, envy->figures.rate);
	result_add_interval(result, envy->rate_interval);
	result_add_float(result, envy->figures.mean);
	result_add_float(result, envy->net);
	result_add_interval(result, envy->net_interval);
	result_add_exact(result, envy->figures.is_exact);
	result_end_row(result);
}

/* (source, groups, tolerance, utility, allocation, confidence, unknown, eligible) */
PG_FUNCTION_INFO_V1(group_envy);
Datum
group_envy(PG_FUNCTION_ARGS)
{
	double tolerance = tolerance_argument(fcinfo, 2);
	double confidence = check_confidence(argument_float(fcinfo, 5, "confidence"));
	Call call;

	begin_call(&call, fcinfo, 3, NO_ARGUMENT, 1, 7);

	const GroupEnvySums *totals = envy_between_groups(call.population, tolerance);
	int groups = call.population->group_count;
	Jsonb **subjects = WORK_ALLOC(Jsonb *, groups);

	for (int i = 0; i < groups; i++)
		subjects[i] = group_subject(call.population->groups[i].values, call.columns.groups);
	for (int i = 0; i < groups * groups; i++)
	{
		GroupEnvy envy = group_envy_of(totals, i / groups, i % groups, confidence);

		write_group_row(&call.result, &envy, subjects[i / groups], subjects[i % groups]);
	}
	return end_call(&call);
}

/* (source, bins, utility, allocation, eligible) */
PG_FUNCTION_INFO_V1(envy_distribution);
Datum
envy_distribution(PG_FUNCTION_ARGS)
{
	int bins = DatumGetInt32(argument_required(fcinfo, 1, "bins"));
	Call call;

	check_range(bins, "bins", 1, MAX_ENVY_BINS);
	begin_call(&call, fcinfo, 2, NO_ARGUMENT, NO_ARGUMENT, 4);

	EnvyBin *histogram = envy_histogram(call.population, &bins);

	for (int i = 0; i < bins; i++)
	{
		result_add_float(&call.result, histogram[i].low);
		result_add_float(&call.result, histogram[i].high);
		result_add_pair_count(&call.result, histogram[i].pairs, !call.population->samples);
		result_add_float(&call.result, histogram[i].cumulative_share);
		result_add_exact(&call.result, !call.population->samples);
		result_end_row(&call.result);
	}
	return end_call(&call);
}
