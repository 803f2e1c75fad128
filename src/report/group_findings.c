#include "postgres.h"

#include "core/base/work.h"
#include "pg/text.h"
#include "report/group_findings.h"
#include "report/group_shortage.h"

/* The largest groups, whose rates a gap's finding keeps for the trend. */
#define MAX_KEPT_GROUPS 20

/* The rates behind the measures. */
static const Metric reported_metrics[] = {
    METRIC_SELECTION_RATE, METRIC_IMPACT_RATIO, METRIC_TPR, METRIC_FPR,
    METRIC_PRECISION,      METRIC_ACCURACY};

static bool
is_stratum(const TableReport *report, const Comparison *comparison)
{
	return comparison->table != report->whole;
}

static void
add_scope(Draft *draft, const TableReport *report, const Comparison *comparison, Metric metric)
{
	if (is_stratum(report, comparison))
		json_add_jsonb(&draft->subject, "stratum", comparison->table->stratum);
	else if (comparison->table->strata)
		json_add_boolean(&draft->subject, "pooled", true);
	json_add_text(comparison->audit->is_multiclass ? &draft->subject : &draft->detail, "class",
	              comparison_class(comparison, metric));
}

/* Rows without a label count towards some findings, and are skipped by the others. */
static void
count_rows(const TableReport *report, Metric metric)
{
	int64 unusable = metric_needs_label(metric) ? report->rows.unlabelled : 0;

	reporter_count(report->reporter, report->rows.people - unusable,
	               report->rows.skipped + unusable);
}

Draft
begin_gap(const GroupPlan *plan, const Reporter *reporter, Measure measure, GapForm form,
          int64 people)
{
	Draft draft = draft_begin(reporter, NULL, people);

	draft.measure =
	    psprintf("%s_%s", measure_names[measure], form == FORM_RATIO ? "ratio" : "difference");
	draft.is_headline = true;
	draft.is_judged = true;
	draft.numbers.allowed = plan->allowed[form];
	return draft;
}

/* Names the two groups behind a gap: for equalized odds, those of its worse half. */
static void
add_extremes(Draft *draft, const GapCheck *check, const GapVerdict *verdict)
{
	JsonBuilder *detail = &draft->detail;
	const GroupCounts *groups = check->comparison->table->groups;
	const Gap *gap = &verdict->gap;

	json_add_text(detail, "metric", metric_name(verdict->metric));
	json_add_jsonb(detail, "benchmark", groups[verdict->standings.benchmark].subject);
	if (check->comparison->has_reference)
		json_add_boolean(detail, "is_reference", true);
	json_add_jsonb(detail, "lowest", groups[gap->lowest].subject);
	json_add_jsonb(detail, "highest", groups[gap->highest].subject);
	json_add_number(detail, "lowest_rate", rate_value(gap->rates.own));
	json_add_number(detail, "highest_rate", rate_value(gap->rates.other));
	draft->fewest = fmin(gap->rates.own.rows, gap->rates.other.rows);
	if (check->form == FORM_RATIO)
		json_add_number(detail, "difference", -parity_value(gap->rates, FORM_DIFFERENCE) + 0.0);
	else
		json_add_number(detail, "ratio", parity_value(gap->rates, FORM_RATIO));
}

static int
compare_sizes(const void *a, const void *b, void *rates)
{
	double first = ((Rate *) rates)[*(const int *) a].rows;
	double second = ((Rate *) rates)[*(const int *) b].rows;

	work_check_interrupts();
	return first != second ? (first < second) - (first > second)
	                       : *(const int *) a - *(const int *) b;
}

static void
add_groups(Draft *draft, const TableReport *report, const GapCheck *check,
           const GapVerdict *verdict)
{
	const RateTable *table = verdict->standings.table;
	bool has_statuses = !report->history && draft->status != STATUS_NONE;
	int *order = WORK_ALLOC(int, table->count);
	int count = 0;

	for (int i = 0; i < table->count; i++)
		if (table->roles[i] != ROLE_NONE)
			order[count++] = i;
	qsort_arg(order, count, sizeof(int), compare_sizes, table->rates);
	json_open_array(&draft->detail, "groups");
	for (int i = 0; i < Min(count, MAX_KEPT_GROUPS); i++)
	{
		const GroupCounts *group = &check->comparison->table->groups[order[i]];

		json_open_object(&draft->detail, NULL);
		json_add_jsonb(&draft->detail, "group", group->subject);
		json_add_number(&draft->detail, "people", table->rates[order[i]].rows);
		json_add_number(&draft->detail, "rate",
		                rate_value(comparison_rate(check->comparison, group, verdict->metric)));
		if (has_statuses)
			json_add_text(&draft->detail, "status",
			              status_name(check_group(check, &verdict->standings, order[i])));
		json_close_object(&draft->detail);
	}
	json_close_array(&draft->detail);
}

static void
note_groups(Draft *draft, int count, const char *kind, const char *fate)
{
	if (count > 0)
		add_note(&draft->note, psprintf("%d group%s %s %s %s", count, count > 1 ? "s" : "", kind,
		                                count > 1 ? "are" : "is", fate));
}

static void
add_left_out(Draft *draft, const GapCheck *check, const GapVerdict *verdict)
{
	const GroupTable *table = check->comparison->table;
	const Standings *standings = &verdict->standings;
	int roles[ROLE_FULL + 1] = {};
	int64 unknown = 0;
	bool is_backwards = false;

	for (int i = 0; i < table->group_count; i++)
	{
		if (table->groups[i].is_unknown)
			unknown += group_people(&table->groups[i], verdict->metric);
		else
			roles[standings->table->roles[i]]++;
		is_backwards |= i == check->comparison->references[true] &&
		                comparison_is_backwards(check->comparison, &table->groups[i]);
	}
	json_add_integer(&draft->detail, "unknown_people", unknown);
	json_add_integer(&draft->detail, "small_groups",
	                 standings->least_full == ROLE_FULL ? roles[ROLE_SMALL] : 0);
	json_add_integer(&draft->detail, "excluded_groups", roles[ROLE_EXCLUDED]);
	if (check->comparison->label_fault && metric_needs_both_sides(verdict->metric))
		add_note(&draft->note, check->comparison->label_fault);
	else if (verdict->gap.lowest == NO_GROUP)
		add_note(&draft->note, standings->table->has_reference && standings->benchmark == NO_GROUP
		                           ? "the benchmark group has no such rate here"
		                           : "there are fewer than two groups to compare");
	else if (isnan(verdict->gap.parity.value))
		add_note(&draft->note, "a rate of 0 gives no ratio");
	else if (standings->table->roles[verdict->gap.lowest] == ROLE_EXCLUDED ||
	         standings->table->roles[verdict->gap.highest] == ROLE_EXCLUDED)
		add_note(
		    &draft->note,
		    psprintf(
		        "the group %s was to be left out for its size, but is clearly outside the limit",
		        group_name(
		            table
		                ->groups[standings->table->roles[verdict->gap.lowest] == ROLE_EXCLUDED
		                             ? verdict->gap.lowest
		                             : verdict->gap.highest]
		                .values,
		            list_length(table->attributes))));
	if (verdict->gap.lowest != NO_GROUP)
		note_groups(draft, roles[ROLE_NONE], "without such a rate", "left out");
	if (is_backwards)
		add_note(&draft->note,
		         "the AUC is clearly under 0.5, so high scores go with the negative outcome");
}

/* The period's own figures can keep it from passing, but only the evidence so far can fail it. */
static Status
judge_over_time(const TableReport *report, const GapCheck *check, const GapVerdict *own,
                Draft *draft)
{
	MonitorVerdict verdict = monitor_gap(report->reporter, report->history, check);

	if (verdict.note && draft)
		add_note(&draft->note, verdict.note);
	if (verdict.alarm && draft)
	{
		draft_open_breach(report->reporter, draft, verdict.alarm, check->form);
		json_add_jsonb(&draft->detail, "lowest", verdict.lowest);
		json_add_jsonb(&draft->detail, "highest", verdict.highest);
		json_close_object(&draft->detail);
	}
	return verdict.status == STATUS_PASS && own->is_behind ? STATUS_INCONCLUSIVE : verdict.status;
}

static Status
judge(const TableReport *report, const GapCheck *check, const GapVerdict *verdict, Draft *draft)
{
	bool is_monitored = report->history && plan_lowest_allowed(check->plan, check->form) != 0;
	Status status = is_monitored ? judge_over_time(report, check, verdict, draft) : verdict->status;

	if (!check_is_ambiguous(check) || (status != STATUS_PASS && !is_monitored))
		return status;

	GapCheck flipped = *check;

	flipped.is_flipped = true;

	GapVerdict other = check_gap(&flipped);
	Status otherwise =
	    is_monitored ? judge_over_time(report, &flipped, &other, NULL) : other.status;

	if (status != STATUS_PASS || otherwise == STATUS_PASS)
		return status;
	add_note(
	    &draft->note,
	    psprintf(
	        "it passes only if %s is the good outcome, so the spec must say which is favorable",
	        request_has_score(&check->plan->request)
	            ? "a high score"
	            : comparison_class(check->comparison, METRIC_SELECTION_RATE)));
	return STATUS_INCONCLUSIVE;
}

static void
judge_stratum(const GapCheck *check, const GapVerdict *verdict, Draft *draft)
{
	if (verdict->standings.least_full != ROLE_FULL && !verdict->is_behind)
	{
		draft->status = STATUS_NONE;
		draft->note = "it is too small to judge alone, and counts in the pooled finding";
	}
	else if (draft->status == STATUS_PASS &&
	         table_minority(check->comparison->audit, check->comparison->table) == 0)
	{
		draft->status = STATUS_INCONCLUSIVE;
		add_note(&draft->note, "everyone here gets the same decision");
	}
}

static void
report_gap(const TableReport *report, const GapCheck *check)
{
	const GroupTable *table = check->comparison->table;
	Metric metric = measured_metrics[check->measure].metrics[0];
	int64 people = 0;

	for (int i = 0; i < table->group_count; i++)
		people += group_people(&table->groups[i], metric);
	count_rows(report, metric);

	Draft draft = begin_gap(report->plan, report->reporter, check->measure, check->form, people);
	GapVerdict verdict = check_gap(check);
	Parity shown = gap_shown(verdict.gap.parity, check->form);

	draft.shortage = report->shortages[metric_needs_label(metric)];
	draft.is_of_stratum = is_stratum(report, check->comparison);
	draft.numbers.value = shown.value;
	draft.numbers.interval = shown.interval;
	draft_add_attributes(&draft, table->attribute_names);
	add_scope(&draft, report, check->comparison, metric);
	json_add_integer(&draft.detail, "all_people", report->rows.people);
	if (report->plan->request.above_median)
		json_add_number(&draft.detail, "cutoff", table->cutoff);
	if (verdict.gap.lowest != NO_GROUP)
		add_extremes(&draft, check, &verdict);
	add_left_out(&draft, check, &verdict);
	if (verdict.status != STATUS_NONE && !draft_shortage(report->reporter, &draft))
		draft.status = judge(report, check, &verdict, &draft);
	if (!draft.is_of_stratum)
		add_groups(&draft, report, check, &verdict);
	else if (draft.status != STATUS_NONE)
		judge_stratum(check, &verdict, &draft);
	if (draft.status == STATUS_PASS && !draft.is_of_stratum &&
	    report->caveats[metric_needs_label(metric)])
		add_note(&draft.note, report->caveats[metric_needs_label(metric)]);
	if (report->plan->request.membership)
		add_note(&draft.note, "it " MEMBERSHIP_NOTE);
	draft_end(report->reporter, &draft);
	if (draft.status == STATUS_FAIL && !failure_is_current(report->failure, report->reporter))
		*report->failure = (GapFailure){table->attributes, check->measure,
		                                verdict.gap.lowest == NO_GROUP ? metric : verdict.metric,
		                                report->reporter->period, draft.since};
}

static void
report_rate(const TableReport *report, const Comparison *comparison, const Standings *standings,
            int position, Metric metric)
{
	const GroupCounts *group = &comparison->table->groups[position];

	count_rows(report, metric);

	Draft draft = draft_begin(report->reporter, metric_name(metric), group_people(group, metric));
	GroupEstimate estimate = comparison_estimate(comparison, standings, position, metric);

	draft.numbers.value = estimate.value;
	draft.numbers.interval = estimate.interval;
	draft.note = estimate.note;
	draft.fewest = estimate.rate.rows;
	if (metric == METRIC_IMPACT_RATIO && estimate.reference)
		draft.fewest = fmin(draft.fewest, (double) group_people(estimate.reference, metric));
	json_add_jsonb(&draft.subject, "group", group->subject);
	add_scope(&draft, report, comparison, metric);
	json_add_number(&draft.detail, "count", estimate.rate.part_rows);
	json_add_number(&draft.detail, "of", estimate.rate.rows);
	if (estimate.reference)
	{
		json_add_jsonb(&draft.detail, "reference", estimate.reference->subject);
		json_add_number(&draft.detail, "difference", estimate.parity[FORM_DIFFERENCE].value);
		json_add_number(&draft.detail, "ratio", estimate.parity[FORM_RATIO].value);
		json_add_number(&draft.detail, "p_value", estimate.p_value);
	}
	draft_end(report->reporter, &draft);
}

void
report_comparison(const TableReport *report, const Comparison *comparison)
{
	const GroupPlan *plan = report->plan;
	GapCheck check = {plan, comparison, .strata = report->strata};
	Standings selection = check_standings(&check, METRIC_SELECTION_RATE);

	for (check.measure = 0; check.measure < MEASURE_COUNT; check.measure++)
		for (check.form = 0; check.form < FORM_COUNT; check.form++)
			if (plan->wanted[check.measure] && plan_reports_form(plan, check.form))
				report_gap(report, &check);
	for (int i = 0; i < comparison->table->group_count; i++)
		for (size_t m = 0; m < lengthof(reported_metrics); m++)
			if ((int) reported_metrics[m] < audit_metric_count(comparison->audit))
				report_rate(report, comparison, &selection, i, reported_metrics[m]);
}
