/* The report's section on discrimination risk: of a model, or of stored predictions. */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"
#include "report/fields.h"
#include "report/sections.h"
#include "report/shortage.h"
#include "report/timeline.h"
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
	AuditArguments *audit = &(AuditArguments){
	    {model, 0, options_number(&spec->options, "threshold", NAN, -DBL_MAX, DBL_MAX)},
	    plan->sensitive};
	Jsonb *domains = spec_object(spec, "domains");

	refuse_keys(spec, (const char *[]){"prediction", "perturbed", NULL},
	            "cannot be used with model");
	if (spec_columns(spec, "sensitive") == NIL)
		spec_reject(spec, "sensitive", "must name one or more columns");
	if (spec_columns(spec, "by") == NIL && !isnan(plan->max_group_risk))
		spec_reject(spec, "max_group_risk", "needs by");
	audit->by = options_names(&spec->options, "by");
	audit->domains = domains ? &domains->root : NULL;
	audit->positive = options_class(&spec->options, "positive");
	audit->probability = options_number(&spec->options, "probability", 1, 0, 1);
	audit->reading = spec->reading;
	audit->confidence = spec->settings.confidence;
	audit->is_for_report = true;
	audit->period = spec->periods ? spec->periods->start : NULL;
	audit->time = spec->periods ? spec->periods->time : NULL;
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
		refuse_keys(spec,
		            (const char *[]){"by", "domains", "positive", "probability", "threshold",
		                             "max_group_risk", NULL},
		            "needs model");
		plan->prediction = spec_column(spec, "prediction", "prediction");
		plan->perturbed = spec_column(spec, "perturbed", "perturbed");
		spec_check_distinct(plan->prediction, plan->perturbed);
	}
	return plan;
}

static void
report_audit_row(const RiskPlan *plan, const AuditRow *row, Reporter *reporter)
{
	Draft draft = draft_begin(reporter, "worst_case_risk", row->people);

	draft.is_headline = row->is_everyone;
	draft.trials = (double) row->people;
	draft.shortage = row->untested;
	draft.note = row->is_unread ? "the model does not read this column" : NULL;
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
		draft.numbers.allowed.high = row->is_known && row->people > 0 ? plan->max_group_risk : NAN;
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

static Draft
begin_everyone(const RiskPlan *plan, const Reporter *reporter, List *attributes)
{
	Draft draft = draft_begin(reporter, plan->audit ? "worst_case_risk" : "discrimination_risk",
	                          reporter->people);

	draft.is_headline = true;
	draft.numbers.allowed.high = plan->max_risk;
	if (attributes)
		draft_add_attributes(&draft, attributes);
	return draft;
}

static void
report_no_risk(const void *planned, Reporter *reporter)
{
	const RiskPlan *plan = planned;

	for (int i = 0; i < (plan->audit ? list_length(plan->sensitive) : 1); i++)
	{
		Draft draft = begin_everyone(
		    plan, reporter,
		    plan->audit
		        ? list_make1((char *) ((SourceColumn *) list_nth(plan->audit->sensitive, i))->name)
		        : plan->sensitive);

		draft_end(reporter, &draft);
	}
}

static void
check_answers_vary(Reporter *reporter, int64 minority)
{
	if (is_suspiciously_uniform(reporter, "", 0, (double) minority, (double) reporter->people))
		reporter->shortage =
		    "the model gives everyone the same answer, whatever their attributes are";
}

static void
report_stats(const RiskPlan *plan, const PeriodStats *period, Reporter *reporter)
{
	const RiskStats *stats = &period->stats;

	if (reporter_count(reporter, stats->people, stats->skipped))
		check_answers_vary(reporter, Max(stats->changed, period->is_varied));

	Draft draft = begin_everyone(plan, reporter, plan->sensitive);

	draft.trials = (double) stats->people;
	draft.numbers.value = stats->risk;
	draft.numbers.interval = stats->interval;
	json_add_integer(&draft.detail, "changed", stats->changed);
	json_add_number(&draft.detail, "hoeffding_bound", stats->hoeffding_bound);
	draft_end(reporter, &draft);
}

static void
report_stored_predictions(const RiskPlan *plan, const Source *source, Reporter *reporter)
{
	List *periods = risk_stats_run(source, plan->prediction, plan->perturbed,
	                               reporter->periods ? reporter->periods->start : NULL,
	                               reporter->settings.confidence, plan->reading);
	int64 rows[2] = {}; /* with a period, and without */
	ListCell *cell;

	foreach (cell, periods)
	{
		const PeriodStats *period = lfirst(cell);

		rows[reporter->periods && period->period == NO_PERIOD] +=
		    period->stats.people + period->stats.skipped;
	}
	timeline_begin(reporter, rows[0] + rows[1], rows[1]);
	foreach (cell, periods)
	{
		const PeriodStats *period = lfirst(cell);

		if (timeline_enter(reporter, period->period, period->stats.people + period->stats.skipped))
			report_stats(plan, period, reporter);
	}
}

/* Every attribute has rows for the same groups, so those of the first will do. */
static const char *
find_group_shortage(const RiskPlan *plan, const RiskAudit *audit, const Reporter *reporter)
{
	Lost everyone = {(double) audit->skipped, (double) (audit->people + audit->skipped)};
	Lost unknown = {0, (double) audit->people};

	for (int i = 1;
	     i < list_length(audit->rows) && !((AuditRow *) list_nth(audit->rows, i))->is_everyone; i++)
	{
		const AuditRow *row = list_nth(audit->rows, i);
		Lost lost = {(double) row->skipped, (double) (row->people + row->skipped)};

		if (!row->is_known)
			unknown.lost += (double) row->people;
		else if (group_is_lost(reporter, lost, lost.of, everyone))
			return describe_loss(row->group_name, lost, "rows");
	}
	return isnan(plan->max_group_risk) ? NULL
	                                   : too_many_unknown(reporter, plan->audit->by, unknown);
}

static void
report_audit(const RiskPlan *plan, const RiskAudit *audit, Reporter *reporter)
{
	ListCell *cell;

	if (reporter_count(reporter, audit->people, audit->skipped))
		check_answers_vary(reporter, audit->minority);
	if (!reporter->shortage)
		reporter->shortage = find_group_shortage(plan, audit, reporter);
	foreach (cell, audit->rows)
		report_audit_row(plan, lfirst(cell), reporter);
}

static void
report_model(const RiskPlan *plan, Source *source, Reporter *reporter)
{
	List *audits = audit_run(source, plan->audit);
	int64 rows[2] = {}; /* with a period, and without */
	ListCell *cell;

	foreach (cell, audits)
	{
		const RiskAudit *audit = lfirst(cell);

		rows[reporter->periods && audit->period == NO_PERIOD && !audit->untested] +=
		    audit->people + audit->skipped;
	}
	timeline_begin(reporter, rows[0] + rows[1], rows[1]);
	foreach (cell, audits)
	{
		const RiskAudit *audit = lfirst(cell);

		if (audit->untested)
			timeline_report_untested(reporter, audit->untested);
		else if (timeline_enter(reporter, audit->period, audit->people + audit->skipped))
			report_audit(plan, audit, reporter);
	}
}

static void
run_discrimination(const void *planned, Source *source, Reporter *reporter)
{
	const RiskPlan *plan = planned;

	if (plan->audit)
		report_model(plan, source, reporter);
	else
		report_stored_predictions(plan, source, reporter);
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

static const char *const keys[] = {
    "model",          "sensitive",   "by",        "domains",   "positive",
    "probability",    "prediction",  "perturbed", "threshold", "max_risk",
    "max_group_risk", SETTINGS_KEYS, NULL};

static const AuditedKey audited_keys[] = {{"sensitive", "Changed to test the model"},
                                          {"model", "Fingerprint of the model", .is_private = true},
                                          {"threshold", "Score that selects"},
                                          {"by", "Risk by", true},
                                          {"max_risk", "Most risk allowed", true},
                                          {"max_group_risk", "Most risk allowed in a group", true},
                                          {NULL}};

const ReportSection discrimination_section = {
    "discrimination",   keys,          audited_keys, measures, plan_discrimination,
    run_discrimination, report_no_risk};
