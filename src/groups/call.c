#include "postgres.h"

#include "utils/memutils.h"

#include "groups/call.h"
#include "pg/arguments.h"

static const SourceColumn *
named_column(FunctionCallInfo fcinfo, const char *name, const Source *source)
{
	return argument_optional_column(fcinfo, argument_position(fcinfo, name), name, source);
}

static List *
named_classes(FunctionCallInfo fcinfo, const char *name)
{
	char *classes = argument_optional_text(fcinfo, argument_position(fcinfo, name));

	return classes ? list_make1(classes) : NIL;
}

static bool
named_flag(FunctionCallInfo fcinfo, const char *name)
{
	int position = argument_position(fcinfo, name);

	return position != NO_ARGUMENT && DatumGetBool(argument_required(fcinfo, position, name));
}

List *
group_call_columns(const GroupCall *call, FunctionCallInfo fcinfo, const char *name)
{
	return source_columns(
	    call->source, argument_names(fcinfo, argument_position(fcinfo, name), name, false), name);
}

static double
read_min_size(FunctionCallInfo fcinfo)
{
	int position = argument_position(fcinfo, "min_size");

	/* An installed version 0.1.0 has a bigint here, and no `unknown`. */
	if (argument_position(fcinfo, "unknown") == NO_ARGUMENT)
		return fmax(1, (double) argument_optional_count(fcinfo, position, "min_size"));
	return argument_is_given(fcinfo, position) ? PG_GETARG_FLOAT8(position) : 1;
}

void
group_call_begin(GroupCall *call, FunctionCallInfo fcinfo)
{
	GroupRequest *request = &call->request;
	int groups = argument_position(fcinfo, "groups");
	int prediction = argument_position(fcinfo, "prediction");
	int threshold = argument_position(fcinfo, "threshold");
	int reference = argument_position(fcinfo, "reference");

	result_begin_set(&call->result, fcinfo);
	call->job = job_begin();

	const Source *source = call->source = source_open(argument_text(fcinfo, 0, "source"));

	*request = (GroupRequest){reading_begin(fcinfo, argument_position(fcinfo, "unknown")),
	                          .threshold = NAN};
	if (groups != NO_ARGUMENT)
		request->groups =
		    source_columns(source, argument_names(fcinfo, groups, "groups", true), "groups");
	if (prediction != NO_ARGUMENT)
		request->prediction = argument_column(fcinfo, prediction, "prediction", source);
	request->label = named_column(fcinfo, "label", source);
	request->positive = named_classes(fcinfo, "positive");
	request->label_positive = named_classes(fcinfo, "label_positive");
	request->favorable = named_classes(fcinfo, "favorable");
	if (argument_is_given(fcinfo, threshold))
		request->threshold =
		    check_range(PG_GETARG_FLOAT8(threshold), "threshold", -INFINITY, INFINITY);
	request->above_median = named_flag(fcinfo, "above_median");
	request->multiclass = named_flag(fcinfo, "multiclass");
	request->membership = named_flag(fcinfo, "membership");
	request->weight = named_column(fcinfo, "weight", source);
	request->within = group_call_columns(call, fcinfo, "within");
	request->count = named_column(fcinfo, "count", source);
	request->person = named_column(fcinfo, "person", source);
	request->min_size = read_min_size(fcinfo);
	request->confidence =
	    argument_float(fcinfo, argument_position(fcinfo, "confidence"), "confidence");
	call->named_reference =
	    argument_is_given(fcinfo, reference) ? PG_GETARG_JSONB_P(reference) : NULL;
}

void
group_call_add_names(GroupCall *call, const GroupTable *table, const GroupCounts *group)
{
	result_add_names(&call->result, table->attribute_names);
	result_add_pointer(&call->result, table->stratum);
	if (group)
		result_add_pointer(&call->result, group->subject);
}

void
group_call_write(GroupCall *call, const GroupAudit *audit, TableWriter write)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree comparison", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach (cell, audit->tables)
	{
		work_progress("comparing groups", foreach_current_index(cell), list_length(audit->tables));
		write(call, audit, lfirst(cell));
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

Datum
group_call_end(GroupCall *call, const GroupAudit *audit)
{
	int64 unlabelled = audit->unlabelled;

	reading_notify(call->request.reading);
	notice_skipped(audit->skipped + (call->request.prediction ? 0 : unlabelled));
	if (unlabelled > 0 && call->request.prediction)
		ereport(NOTICE,
		        errmsg_plural("skipped %lld row with a NULL label, except in selection rates",
		                      "skipped %lld rows with a NULL label, except in selection rates",
		                      unlabelled, (long long) unlabelled));
	job_end(&call->job);
	return (Datum) 0;
}
