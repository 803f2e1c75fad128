/* The report's section on group fairness: the gaps, and the rates behind them. */
#include "postgres.h"

#include "core/base/work.h"
#include "groups/reference.h"
#include "pg/scratch.h"
#include "report/group_findings.h"
#include "report/group_shortage.h"
#include "report/group_wording.h"
#include "report/sections.h"
#include "report/timeline.h"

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

static TableReport
count_table(const GroupPlan *plan, Reporter *reporter, const GroupTable *table)
{
	TableReport report = {plan, reporter, table, 1};

	for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
	     group++)
	{
		report.people += group_people(group, METRIC_SELECTION_RATE);
		report.unlabelled += (int64) group->unlabelled.rows;
		report.skipped += (int64) group->loss.skipped;
	}
	return report;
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
report_table(const GroupPlan *plan, Reporter *reporter, const GroupAudit *audit,
             const GroupTable *table, List *reference)
{
	TableReport report = count_table(plan, reporter, table);
	const char *cause = NULL;
	ListCell *cell;

	if (reporter->periods)
		report.history = group_history_enter(reporter, table, plan->request.min_size, &cause);

	const char *sameness = table_sameness(reporter, audit, table);

	for (int needs_labels = 0; needs_labels < 2; needs_labels++)
	{
		const char *loss = table_loss(reporter, table, needs_labels);

		report.shortages[needs_labels] = loss ? loss : cause ? cause : sameness;
		report.caveats[needs_labels] = table_caveat(reporter, table, needs_labels);
	}
	report_classes(report, audit, table, reference);
	report.strata = comparable_strata(table);
	if (!reporter->periods)
		foreach (cell, table->strata)
			report_classes(report, audit, lfirst(cell), reference);
}

/* A List of tables for each period in order, and first that of the unknown period. */
static List *
tables_by_period(const GroupAudit *audit)
{
	List *periods = NIL;
	ListCell *cell;

	foreach (cell, audit->tables)
	{
		const Category *period = ((GroupTable *) lfirst(cell))->period;
		int position = period ? period->position + 1 : 0;

		while (list_length(periods) <= position)
			periods = lappend(periods, NIL);
		lfirst(list_nth_cell(periods, position)) =
		    lappend(list_nth(periods, position), lfirst(cell));
	}
	return periods;
}

static int64
table_rows(const GroupTable *table)
{
	TableReport report = count_table(NULL, NULL, table);

	return report.people + report.skipped;
}

static void
run_groups(const void *planned, Source *source, Reporter *reporter)
{
	const GroupPlan *plan = planned;
	GroupAudit audit = group_audit(source, &plan->request);
	List *periods = tables_by_period(&audit);
	List *untimed = reporter->periods && periods ? linitial(periods) : NIL;
	ListCell *period;
	ListCell *table;

	reporter->shows_small_groups = plan->is_ll144;
	timeline_begin(reporter, audit.people + audit.skipped,
	               untimed ? table_rows(linitial(untimed)) : 0);

	List *reference = reference_match(plan->reference, &audit,
	                                  reporter_count(reporter, audit.people, audit.skipped));

	if (audit.people == 0)
	{
		if (reporter->periods)
			timeline_report_untested(reporter, reporter->shortage);
		else
			report_no_groups(plan, reporter);
		return;
	}
	foreach (period, periods)
	{
		List *tables = lfirst(period);
		const GroupTable *first = tables ? linitial(tables) : NULL;

		if (first && timeline_enter(reporter, period_start(first->period), table_rows(first)))
			foreach (table, tables)
				report_table(plan, reporter, &audit, lfirst(table), reference);
	}
}

static const char *const keys[] = {
    "groups",         "prediction",       "label",     "positive",
    "label_positive", "favorable",        "threshold", "above_median",
    "multiclass",     "weight",           "count",     "person",
    "within",         "reference",        "min_size",  "rule",
    "preset",         "exclusion_reason", "measures",  "min_ratio",
    "max_difference", SETTINGS_KEYS,      NULL};

const ReportSection group_fairness_section = {
    "group_fairness", keys,       group_audited_keys, group_measures,
    plan_groups,      run_groups, report_no_groups,   describe_group_setup};
