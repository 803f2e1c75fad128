#include "postgres.h"

#include "utils/builtins.h"

#include "core/base/work.h"
#include "report/causes.h"
#include "review/cutoffs.h"
#include "review/worst.h"

#define REPORTED_SUBGROUPS 5
#define REPORTED_CUTOFFS 50

typedef struct CutoffPoints
{
	JsonBuilder *json;
	MemoryContext memory;
	List *attributes;
} CutoffPoints;

static char *
timestamp_sql(Timestamp time)
{
	return psprintf("%s::pg_catalog.timestamp",
	                quote_literal_cstr(DatumGetCString(
	                    DirectFunctionCall1(timestamp_out, TimestampGetDatum(time)))));
}

/* All of the failure's rows together. */
static GroupRequest
undivided(const GroupPlan *plan, const GapFailure *failure)
{
	GroupRequest request = plan->request;

	if (request.period)
		request.filter = psprintf("%s OPERATOR(pg_catalog.>=) %s AND %s OPERATOR(pg_catalog.<=) %s",
		                          request.period->sql, timestamp_sql(failure->since),
		                          request.period->sql, timestamp_sql(failure->period));
	request.period = NULL;
	request.within = NIL;
	return request;
}

static void
report_subgroups(const GroupPlan *plan, const Source *source, Reporter *reporter,
                 const GroupAudit *audit, const GapFailure *failure)
{
	WorstRequest worst = {undivided(plan, failure), plan->subgroups,        NIL,
	                      failure->metric,          DEFAULT_SUBGROUP_DEPTH, REPORTED_SUBGROUPS};
	GroupAudit counts;
	ListCell *cell;

	worst.request.groups = worst.request.chances = NIL;
	worst.request.membership = worst.request.above_median = false;
	worst.request.min_size = MIN_GROUP_PEOPLE;
	if (plan->request.above_median)
		worst.request.threshold = ((const GroupTable *) linitial(audit->tables))->cutoff;

	List *found = find_worst(source, &worst, &counts);

	foreach (cell, found)
	{
		const WorstSubgroup *subgroup = lfirst(cell);
		Draft draft = draft_begin(reporter, "worst_subgroup", subgroup->people);

		draft.numbers.value = subgroup->value;
		draft.numbers.interval = subgroup->interval;
		json_add_jsonb(&draft.subject, "subgroup", subgroup->subject);
		json_add_integer(&draft.detail, "rank", foreach_current_index(cell) + 1);
		json_add_text(&draft.detail, "metric", metric_name(failure->metric));
		json_add_number(&draft.detail, "overall", subgroup->overall);
		json_add_boolean(&draft.detail, "significant", subgroup->is_significant);
		draft_end(reporter, &draft);
	}
}

static void
add_point(void *context, const CutoffEffect *effect)
{
	const CutoffPoints *points = context;
	const Gap *gaps = effect->gaps;

	if (list_length(effect->table->attributes) != list_length(points->attributes))
		return;

	MemoryContext caller = MemoryContextSwitchTo(points->memory);

	json_open_object(points->json, NULL);
	json_add_number(points->json, "threshold", effect->threshold);
	json_add_number(points->json, "selection_rate", effect->selection_rate);
	json_add_number(points->json, "accuracy", effect->accuracy);
	json_add_number(points->json, "difference", -gaps[FORM_DIFFERENCE].parity.value);
	json_add_number(points->json, "ratio", gaps[FORM_RATIO].parity.value);
	json_close_object(points->json);
	MemoryContextSwitchTo(caller);
}

static void
report_cutoffs(const GroupPlan *plan, const Source *source, Reporter *reporter,
               const GroupAudit *audit, const GapFailure *failure)
{
	const Classes *classes = ((const Counting *) linitial(audit->countings))->classes;
	Draft draft = draft_begin(reporter, "cutoffs", reporter->people);
	CutoffPoints points = {&draft.detail, CurrentMemoryContext, failure->attributes};
	CutoffSweep sweep = {
	    undivided(plan, failure), failure->measure, REPORTED_CUTOFFS, NULL, add_point, &points};
	GroupRequest *request = &sweep.request;
	bool is_own_score = request->prediction->position == plan->score->position;
	List *names = NIL;
	ListCell *cell;

	if (!request_has_score(request))
		request->favorable =
		    audit->favorable && strcmp(audit->favorable, linitial(audit->classes)) != 0
		        ? list_make1("low")
		        : NIL;
	request->groups = failure->attributes;
	request->prediction = plan->score;
	request->positive = NIL;
	request->label_positive = request->label ? classes->label_positive : NIL;
	request->above_median = false;
	request->threshold = 0;
	request->tries_thresholds = true;
	foreach (cell, failure->attributes)
		names = lappend(names, (char *) ((SourceColumn *) lfirst(cell))->name);
	draft_add_attributes(&draft, names);
	json_add_text(&draft.detail, "measure", measure_names[failure->measure]);
	json_add_text(&draft.detail, "score", plan->score->name);
	json_add_number(&draft.detail, "threshold", is_own_score ? plan->request.threshold : NAN);
	json_add_number(&draft.detail, "min_ratio", plan->allowed[FORM_RATIO].low);
	json_add_number(&draft.detail, "max_difference", plan->allowed[FORM_DIFFERENCE].high);
	json_open_array(&draft.detail, "points");
	sweep_cutoffs(source, &sweep);
	json_close_array(&draft.detail);
	draft.note = sweep.is_backwards ? BACKWARDS_NOTE : NULL;
	draft_end(reporter, &draft);
}

void
report_causes(const GroupPlan *plan, const Source *source, Reporter *reporter,
              const GroupAudit *audit, const GapFailure *failure)
{
	if (plan->subgroups)
		report_subgroups(plan, source, reporter, audit, failure);
	if (plan->score)
		report_cutoffs(plan, source, reporter, audit, failure);
}
