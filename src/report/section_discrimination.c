/* The report's section on discrimination risk: of a model, or of stored predictions. */
#include "postgres.h"

#include <math.h>

#include "core/base/work.h"
#include "report/fields.h"
#include "report/sections.h"
#include "risk/audit.h"
#include "risk/stats.h"

typedef struct RiskPlan
{
	List *sensitive;                /* C strings */
	const AuditPlan *audit;         /* with a model */
	const SourceColumn *prediction; /* without one */
	const SourceColumn *perturbed;
	const Reading *reading;
	double max_risk;
	double max_group_risk;
} RiskPlan;

static void
refuse_keys(const Spec *spec, const char *const *keys, const char *problem)
{
	for (; *keys; keys++)
		if (options_find(&spec->options, *keys))
			spec_reject(spec, *keys, problem);
}

static void
plan_model(Spec *spec, RiskPlan *plan, const char *model)
{
	AuditArguments *audit = &(AuditArguments){model, plan->sensitive};
	Jsonb *domains = spec_object(spec, "domains");

	refuse_keys(spec, (const char *[]){"prediction", "perturbed", NULL},
	            "cannot be used with model");
	if (spec_columns(spec, "sensitive") == NIL)
		spec_reject(spec, "sensitive", "must name one or more columns");
	if (spec_columns(spec, "by") == NIL && !isnan(plan->max_group_risk))
		spec_reject(spec, "max_group_risk", "needs by");
	audit->by = options_names(&spec->options, "by");
	audit->domains = domains ? &domains->root : NULL;
	audit->positive = spec_class(spec, "positive");
	audit->probability = options_number(&spec->options, "probability", 1, 0, 1);
	audit->reading = spec->reading;
	audit->confidence = spec->settings.confidence;
	audit->min_people = spec->settings.min_people;
	plan->audit = audit_plan(spec->source, audit);
	spec->columns = list_concat(spec->columns, plan->audit->columns);
}

static void *
plan_discrimination(Spec *spec)
{
	RiskPlan *plan = WORK_ALLOC(RiskPlan, 1);
	const char *model = options_text(&spec->options, "model", NULL);

	plan->reading = spec->reading;
	plan->max_risk = spec_limit(spec, "max_risk");
	plan->max_group_risk = spec_limit(spec, "max_group_risk");
	/* With stored predictions, these only say what was perturbed. */
	plan->sensitive = options_names(&spec->options, "sensitive");
	if (model)
		plan_model(spec, plan, model);
	else
	{
		refuse_keys(
		    spec,
		    (const char *[]){"by", "domains", "positive", "probability", "max_group_risk", NULL},
		    "needs model");
		plan->prediction = spec_column(spec, "prediction", "prediction");
		plan->perturbed = spec_column(spec, "perturbed", "perturbed");
	}
	return plan;
}

static void
report_audit_row(const RiskPlan *plan, const AuditRow *row, Reporter *reporter)
{
	Draft draft = draft_begin(reporter, "worst_case_risk", row->people);

	draft.is_headline = row->is_everyone;
	draft.numbers.value = row->worst_case_risk;
	draft.numbers.interval = row->worst_interval;
	draft_add_attributes(&draft, row->attributes);
	if (row->is_everyone)
	{
		draft.numbers.allowed.high = plan->max_risk;
		json_add_number(&draft.detail, "risk_gap", row->risk_gap);
		json_add_jsonb(&draft.detail, "domains", row->domains);
	}
	else
	{
		draft.numbers.allowed.high = row->is_known ? plan->max_group_risk : NAN;
		json_add_jsonb(&draft.subject, "group", row->subject);
	}
	json_add_integer(&draft.detail, "changed", row->affected);
	json_add_number(&draft.detail, "risk", row->risk);
	json_add_number(&draft.detail, "risk_ci_low", row->interval.low);
	json_add_number(&draft.detail, "risk_ci_high", row->interval.high);
	json_add_number(&draft.detail, "gained", row->gained);
	json_add_number(&draft.detail, "lost", row->lost);
	draft_end(reporter, &draft);
}

static void
report_stored_predictions(const RiskPlan *plan, const Source *source, Reporter *reporter)
{
	RiskStats stats = risk_stats_run(source, plan->prediction, plan->perturbed,
	                                 reporter->settings.confidence, plan->reading);

	reporter_count(reporter, stats.people, stats.skipped);

	Draft draft = draft_begin(reporter, "discrimination_risk", stats.people);

	draft.is_headline = true;
	draft.numbers.value = stats.risk;
	draft.numbers.interval = stats.interval;
	draft.numbers.allowed.high = plan->max_risk;
	if (plan->sensitive)
		draft_add_attributes(&draft, plan->sensitive);
	json_add_integer(&draft.detail, "changed", stats.changed);
	json_add_number(&draft.detail, "hoeffding_bound", stats.hoeffding_bound);
	draft_end(reporter, &draft);
}

static void
run_discrimination(const void *planned, Source *source, Reporter *reporter)
{
	const RiskPlan *plan = planned;
	ListCell *cell;

	if (!plan->audit)
	{
		report_stored_predictions(plan, source, reporter);
		return;
	}

	RiskAudit audit = audit_run(source, plan->audit);

	reporter_count(reporter, audit.people, audit.skipped);
	foreach (cell, audit.rows)
		report_audit_row(plan, lfirst(cell), reporter);
}

static void
describe_risk(Writer *writer, const Finding *finding, const char *value)
{
	const JsonbValue *attributes = field_get(finding->subject, "attributes");

	write_text(writer, "For %s of people, a change of ", value);
	if (field_length(attributes) == 0)
		write_text(writer, "sensitive attributes");
	write_names(writer, attributes, " or ");
	write_text(writer, " alone changes the decision.");
}

#define QUESTION "Does the decision depend on who someone is?"

static const MeasureInfo measures[] = {{"worst_case_risk", UNIT_SHARE, CHART_NONE,
                                        "Discrimination risk", QUESTION, describe_risk, "from"},
                                       {"discrimination_risk", UNIT_SHARE, CHART_NONE,
                                        "Discrimination risk", QUESTION, describe_risk, "from"},
                                       {NULL}};

static const char *const keys[] = {"model",    "sensitive",      "by",          "domains",
                                   "positive", "probability",    "prediction",  "perturbed",
                                   "max_risk", "max_group_risk", SETTINGS_KEYS, NULL};

const ReportSection discrimination_section = {"discrimination", keys, measures, plan_discrimination,
                                              run_discrimination};
