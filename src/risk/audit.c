#include "postgres.h"

#include <math.h>

#include "utils/float.h"

#include "core/base/work.h"
#include "pg/arguments.h"
#include "pg/json.h"
#include "pg/rescan.h"
#include "risk/audit.h"
#include "risk/counterfactuals.h"
#include "risk/risk_sums.h"

/* The rows about one attribute, or about all of them together. */
typedef struct AttributeSet
{
	List *names;
	Jsonb *domains;
	int effect; /* which of a group's effects; -1 if there can be none */
	const char *untested;
} AttributeSet;

static AttributeSet
make_attribute_set(const SensitiveAttribute *attributes, int count, int effect)
{
	AttributeSet set = {.effect = effect};
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	for (const SensitiveAttribute *attribute = attributes; attribute < attributes + count;
	     attribute++)
	{
		set.names = lappend(set.names, pstrdup(attribute->column->name));
		json_open_array(&json, attribute->column->name);
		for (int i = 0; i < attribute->count; i++)
			json_add_text(&json, NULL, attribute->values[i]->text);
		json_close_array(&json);
	}
	json_close_object(&json);
	set.domains = json_finish(&json);
	if (count == 1 && attributes->count < 2)
		set.untested =
		    psprintf("%s has fewer than two known values to try", attributes->column->name);
	return set;
}

static AuditRow *
make_row(const AttributeSet *set, const RiskSums *sums, const GroupRisk *group, List *by,
         double confidence)
{
	Effect effect = set->effect >= 0 ? group->effects[set->effect] : (Effect){};
	double people = group->people > 0 ? (double) group->people : NAN;
	AuditRow *row = WORK_ALLOC(AuditRow, 1);

	work_check_interrupts();
	row->attributes = set->names;
	row->is_everyone = group == sums->everyone;
	row->subject = group_subject(group->values, row->is_everyone ? NIL : by);
	row->is_known = row->is_everyone || group_is_known(group->values, list_length(by));
	row->group_name =
	    row->is_known && !row->is_everyone ? group_name(group->values, list_length(by)) : NULL;
	row->untested = set->untested;
	row->is_unread = set->effect < 0;
	row->people = group->people;
	row->skipped = group->skipped;
	/* Rounding in the sum must not lift the mean above its worst case. */
	row->risk = fmin(effect.chance, (double) effect.affected) / people;
	row->interval = kl_interval(row->risk, people, confidence);
	row->affected = effect.affected;
	row->worst_case_risk = (double) effect.affected / people;
	row->worst_interval = clopper_pearson_interval((double) effect.affected, people, confidence);
	row->gained = sums->has_positive ? (double) effect.gained / people : NAN;
	row->lost = sums->has_positive ? (double) effect.lost / people : NAN;
	row->risk_gap = NAN;
	row->domains = set->domains;
	return row;
}

static void
add_rows(RiskAudit *audit, AttributeSet set, const RiskSums *sums, List *by, double confidence)
{
	AuditRow *everyone = make_row(&set, sums, sums->everyone, by, confidence);
	Range risks = {INFINITY, -INFINITY};
	int compared = 0;
	ListCell *cell;

	audit->rows = lappend(audit->rows, everyone);
	foreach (cell, sums->groups)
	{
		AuditRow *row = make_row(&set, sums, lfirst(cell), by, confidence);

		audit->rows = lappend(audit->rows, row);
		if (!row->is_known || row->people == 0)
			continue;
		risks = (Range){fmin(risks.low, row->risk), fmax(risks.high, row->risk)};
		compared++;
	}
	if (compared > 1)
		everyone->risk_gap = risks.high - risks.low;
}

static void
check_probability(double probability)
{
	if (!(probability > 0 && probability <= 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("probability must be above 0 and at most 1, but is %s",
		               float8out_internal(probability)),
		        errhint("It is the chance that each attribute changes."));
}

AuditPlan *
audit_plan(const Source *source, const AuditArguments *arguments)
{
	AuditPlan *plan = WORK_ALLOC(AuditPlan, 1);

	check_confidence(arguments->confidence);
	plan->arguments = *arguments;
	plan->sensitive = source_columns(source, arguments->sensitive, "sensitive");
	plan->by = source_columns(source, arguments->by, "by");
	plan->model = audited_expression(source, arguments->model, plan->sensitive, arguments->reading);
	if (!arguments->is_for_report)
		counterfactuals_check_model(plan->model, plan->sensitive);
	plan->columns = list_concat(list_concat_copy(plan->sensitive, plan->model->columns), plan->by);
	if (arguments->time)
		plan->columns = lappend(plan->columns, (void *) arguments->time);
	check_probability(arguments->probability);
	return plan;
}

static RiskAudit *
make_audit(const AuditPlan *plan, const ValueCombinations *combinations, const RiskSums *sums,
           Timestamp period)
{
	const GroupRisk *everyone = sums->everyone;
	int64 unusual = everyone->answers.unusual;
	bool is_varied = everyone->answers.lowest < everyone->answers.highest ||
	                 everyone->effects[combinations->axis_count].affected > 0;
	RiskAudit *audit = WORK_ALLOC(RiskAudit, 1);

	*audit =
	    (RiskAudit){.period = period,
	                .minority = is_varied ? Max(1, Min(unusual, everyone->people - unusual)) : 0,
	                .people = everyone->people,
	                .skipped = everyone->skipped};
	for (int i = 0; i < combinations->attribute_count; i++)
		add_rows(
		    audit,
		    make_attribute_set(&combinations->attributes[i], 1, combinations->attributes[i].axis),
		    sums, plan->by, plan->arguments.confidence);
	if (combinations->attribute_count > 1)
		add_rows(audit,
		         make_attribute_set(combinations->attributes, combinations->attribute_count,
		                            combinations->axis_count),
		         sums, plan->by, plan->arguments.confidence);
	return audit;
}

/* The period is each group's first value. */
static List *
audits_by_period(const AuditPlan *plan, const ValueCombinations *combinations, const RiskSums *all)
{
	List *audits = NIL;

	for (int next = 0; next < list_length(all->groups);)
	{
		const Category *period = ((GroupRisk *) list_nth(all->groups, next))->values[0];
		RiskSums sums = {.has_positive = all->has_positive};

		for (; next < list_length(all->groups) &&
		       ((GroupRisk *) list_nth(all->groups, next))->values[0] == period;
		     next++)
		{
			sums.groups = lappend(sums.groups, list_nth(all->groups, next));
			((GroupRisk *) llast(sums.groups))->values++;
		}
		sums.everyone = risk_sums_total(combinations, sums.groups);
		if (plan->by == NIL)
			sums.groups = NIL;
		audits = lappend(audits, make_audit(plan, combinations, &sums, period_start(period)));
	}
	return audits;
}

static const char *
why_untested(const ValueCombinations *combinations)
{
	const char *single = NULL;

	if (combinations->rows == 0)
		return "the source has no rows";
	for (int i = 0; i < combinations->attribute_count; i++)
	{
		const SensitiveAttribute *attribute = &combinations->attributes[i];

		if (!expression_reads(combinations->model, attribute->column))
			continue;
		if (attribute->count > 1)
			return NULL;
		single = make_attribute_set(attribute, 1, -1).untested;
	}
	return single
	           ? single
	           : "the model reads none of the sensitive columns, so no change of them could show";
}

List *
audit_run(Source *source, const AuditPlan *plan)
{
	const AuditArguments *arguments = &plan->arguments;
	List *by =
	    arguments->period ? lcons((void *) arguments->period, list_copy(plan->by)) : plan->by;

	source_keep(source, plan->columns, RESCANS_INDEPENDENT);

	ValueCombinations *combinations = combinations_observe(source, plan->model, plan->sensitive,
	                                                       arguments->domains, arguments->reading);
	const char *untested = arguments->is_for_report ? why_untested(combinations) : NULL;

	if (untested)
	{
		RiskAudit *audit = WORK_ALLOC(RiskAudit, 1);

		*audit = (RiskAudit){NO_PERIOD, untested, .people = combinations->rows};
		return list_make1(audit);
	}
	combinations_lay_out(combinations, arguments->is_for_report);

	RiskSums sums = risk_sums_run(combinations, by, arguments->positive, arguments->probability,
	                              arguments->is_for_report);

	if (!arguments->is_for_report)
		counterfactuals_check_answered(combinations, sums.everyone->skipped);
	return arguments->period ? audits_by_period(plan, combinations, &sums)
	                         : list_make1(make_audit(plan, combinations, &sums, NO_PERIOD));
}
