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
} AttributeSet;

static AttributeSet
make_attribute_set(const SensitiveAttribute *attributes, int count, int effect)
{
	AttributeSet set = {.effect = effect};
	JsonBuilder json = {0};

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
	return set;
}

static AuditRow *
make_row(const AttributeSet *set, const RiskSums *sums, const GroupRisk *group, List *by,
         double confidence)
{
	Effect effect = set->effect >= 0 ? group->effects[set->effect] : (Effect){0};
	double people = group->people > 0 ? (double) group->people : NAN;
	AuditRow *row = WORK_ALLOC(AuditRow, 1);

	work_check_interrupts();
	row->attributes = set->names;
	row->is_everyone = group == sums->everyone;
	row->subject = group_subject(group->values, row->is_everyone ? NIL : by);
	row->is_known = row->is_everyone || group_is_known(group->values, list_length(by));
	row->people = group->people;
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
		if (!row->is_known)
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
	plan->model =
	    counterfactuals_model(source, arguments->model, plan->sensitive, arguments->reading);
	plan->columns = list_concat(list_concat_copy(plan->sensitive, plan->model->columns), plan->by);
	check_probability(arguments->probability);
	return plan;
}

RiskAudit
audit_run(Source *source, const AuditPlan *plan)
{
	const AuditArguments *arguments = &plan->arguments;
	double confidence = arguments->confidence;
	List *by = plan->by;

	source_keep(source, plan->columns, RESCANS_INDEPENDENT);

	ValueCombinations *combinations = combinations_observe(source, plan->model, plan->sensitive,
	                                                       arguments->domains, arguments->reading);
	RiskSums sums = risk_sums_empty(combinations);
	RiskAudit audit = {.people = combinations->rows};

	if (combinations->rows >= arguments->min_people)
	{
		combinations_lay_out(combinations);
		sums = risk_sums_run(combinations, by, arguments->positive, arguments->probability,
		                     arguments->min_people > 0);
		if (arguments->min_people == 0)
			counterfactuals_check_answered(combinations, sums.skipped);
		audit = (RiskAudit){.people = sums.everyone->people, .skipped = sums.skipped};
	}

	for (int i = 0; i < combinations->attribute_count; i++)
		add_rows(
		    &audit,
		    make_attribute_set(&combinations->attributes[i], 1, combinations->attributes[i].axis),
		    &sums, by, confidence);
	if (combinations->attribute_count > 1)
		add_rows(&audit,
		         make_attribute_set(combinations->attributes, combinations->attribute_count,
		                            combinations->axis_count),
		         &sums, by, confidence);
	return audit;
}
