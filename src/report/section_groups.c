/* The report's section on group fairness: the gaps, and the rates behind them. */
#include "postgres.h"

#include "core/base/work.h"
#include "groups/reference.h"
#include "pg/scratch.h"
#include "report/group_findings.h"
#include "report/group_shortage.h"
#include "report/group_wording.h"
#include "report/sections.h"

typedef struct GroupRun
{
	const GroupPlan *plan;
	GroupAudit audit;
	List *reference;
	GapFailure failure;
} GroupRun;

static void
report_no_groups(const void *planned, Reporter *reporter)
{
	const GroupPlan *plan = planned;
	GapForm form = plan_reports_form(plan, FORM_RATIO) ? FORM_RATIO : FORM_DIFFERENCE;
	int measure = 0;
	ListCell *cell;

	while (!plan->wanted[measure])
		measure++;
	foreach (cell, plan->request.groups)
	{
		Draft draft = begin_gap(plan, reporter, measure, form, reporter->people);

		draft_add_attributes(&draft, list_make1((char *) ((SourceColumn *) lfirst(cell))->name));
		if (plan->request.within)
			json_add_boolean(&draft.subject, "pooled", true);
		draft_end(reporter, &draft);
	}
}

static void
report_classes(TableReport report, const GroupAudit *audit, const GroupTable *table,
               List *reference)
{
	MemoryContext caller = begin_scratch();

	for (int needs_labels = 0; needs_labels < 2; needs_labels++)
		if (!report.shortages[needs_labels] && table != report.whole)
			report.shortages[needs_labels] = table_loss(report.reporter, table, needs_labels);
	for (int class_index = 0; class_index < list_length(audit->classes); class_index++)
	{
		MemoryContext table_memory = begin_scratch();
		Comparison comparison = comparison_begin(audit, table, class_index, reference);

		report_comparison(&report, &comparison);
		drop_scratch(table_memory);
	}
	drop_scratch(caller);
}

static int
comparable_strata(const GroupTable *pooled)
{
	int strata = 0;
	ListCell *cell;

	foreach (cell, pooled->strata)
		strata += ((GroupTable *) lfirst(cell))->group_count > 1;
	return Max(strata, 1);
}

/* Over time only the pooled strata are judged: each alone would add a finding to every period. */
static void
report_table(void *context, Reporter *reporter, const GroupTable *table)
{
	GroupRun *run = context;
	const GroupPlan *plan = run->plan;
	const GroupAudit *audit = &run->audit;
	List *reference = run->reference;
	TableReport report = {
	    plan, reporter, table, 1, .rows = table_rows(table), .failure = &run->failure};
	FeedChange change = {};
	ListCell *cell;

	if (reporter->periods)
		report.history = group_history_enter(reporter, table, plan->request.min_size,
		                                     table_minority(audit, table), &change);

	const char *sameness = table_sameness(reporter, audit, table);

	for (int needs_labels = 0; needs_labels < 2; needs_labels++)
	{
		const char *loss = table_loss(reporter, table, needs_labels);
		const char *caveat = table_caveat(reporter, table, needs_labels);

		report.shortages[needs_labels] = loss ? loss : change.fault ? change.fault : sameness;
		report.caveats[needs_labels] = caveat ? caveat : change.caveat;
	}
	report_classes(report, audit, table, reference);
	report.strata = comparable_strata(table);
	if (!reporter->periods)
		foreach (cell, table->strata)
			report_classes(report, audit, lfirst(cell), reference);
}

static void
run_groups(const void *planned, Source *source, Reporter *reporter)
{
	const GroupPlan *plan = planned;
	GroupRun run = {plan, group_audit(source, &plan->request)};

	reporter->shows_small_groups = plan->is_ll144;
	run.reference =
	    reference_match(plan->reference, &run.audit, tables_begin(reporter, &run.audit));
	tables_report(reporter, &run.audit, report_table, &run);
	if (failure_is_current(&run.failure, reporter) && !run.audit.is_multiclass)
		report_causes(plan, source, reporter, &run.audit, &run.failure);
}

static const char *const keys[] = {
    GROUP_KEYS,       "prediction",       "label",      "positive",
    "label_positive", "favorable",        "threshold",  "above_median",
    "multiclass",     "within",           "membership", "rule",
    "preset",         "exclusion_reason", "measures",   "min_ratio",
    "max_difference", "subgroups",        "score",      NULL};

const ReportSection group_fairness_section = {
    "group_fairness", keys,       group_audited_keys, group_measures,
    plan_groups,      run_groups, report_no_groups,   describe_group_setup};
