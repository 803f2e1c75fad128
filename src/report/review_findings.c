#include "postgres.h"

#include "groups/reference.h"
#include "pg/text.h"
#include "report/format.h"
#include "report/group_monitor.h"
#include "report/group_shortage.h"
#include "report/review_findings.h"

#define MAX_KEPT_GROUPS 20

typedef struct ReviewRun
{
	const ReviewPlan *plan;
	Analysis analysis;
} ReviewRun;

/* One gap of one table. */
typedef struct ReviewCheck
{
	const ReviewRun *run;
	const GroupTable *table;
	const GroupCounts *reference;
	int which;
	GapForm form;
	double lowest_allowed;
	double joint_confidence; /* of a failure, which any group in any period could show */
	double min_people;
	bool has_full_group;
} ReviewCheck;

typedef struct GroupGap
{
	const GroupCounts *group;
	Parity signed_gap;
	Parity folded; /* lower is worse, to either side */
	bool counts;
	Status status;
} GroupGap;

ReviewPlan *
review_plan_begin(Spec *spec, const ReviewKind *kind)
{
	ReviewPlan *plan = WORK_ALLOC(ReviewPlan, 1);

	*plan = (ReviewPlan){kind, spec_group_request(spec)};
	return plan;
}

ReviewPlan *
review_plan_end(Spec *spec, ReviewPlan *plan)
{
	group_request_settle(&plan->request);
	plan->min_size = plan->request.min_size;
	plan->request.min_size = 1;
	plan->reference = reference_read(spec->source, &plan->request, spec_object(spec, "reference"));
	for (int i = 0; i < plan->kind->gap_count; i++)
		plan->limits[i] = spec_limit_up_to(spec, plan->kind->gaps[i].limit_key,
		                                   plan->kind->gaps[i].highest_limit);
	return plan;
}

static bool
is_reported(const ReviewPlan *plan, int which)
{
	bool has_limit = false;

	for (int i = 0; i < plan->kind->gap_count; i++)
		has_limit |= !isnan(plan->limits[i]);
	return has_limit ? !isnan(plan->limits[which]) : which == 0;
}

static Draft
begin_review(const ReviewPlan *plan, const Reporter *reporter, int which, List *attribute_names)
{
	const ReviewGap *gap = &plan->kind->gaps[which];
	Draft draft = draft_begin(reporter, gap->measure, reporter->people);

	draft.is_headline = draft.is_judged = true;
	draft.is_amount = gap->highest_limit > 1;
	draft.numbers.allowed = gap->form == FORM_RATIO ? (Range){plan->limits[which], NAN}
	                                                : (Range){NAN, plan->limits[which]};
	draft_add_attributes(&draft, attribute_names);
	return draft;
}

void
review_report_nothing(const void *planned, Reporter *reporter)
{
	const ReviewPlan *plan = planned;
	ListCell *cell;

	foreach (cell, plan->request.groups)
		for (int which = 0; which < plan->kind->gap_count; which++)
			if (is_reported(plan, which))
			{
				Draft draft =
				    begin_review(plan, reporter, which,
				                 list_make1((char *) ((SourceColumn *) lfirst(cell))->name));

				draft_end(reporter, &draft);
			}
}

static double
mirrored(double gap, GapForm form)
{
	return form == FORM_RATIO ? 1 / gap : -gap;
}

static bool
is_other_group(const ReviewCheck *check, const GroupCounts *group)
{
	return group != check->reference &&
	       !analysis_left_out(&check->run->analysis, check->table, group, check->reference);
}

static GroupRole
role_of(const ReviewCheck *check, const GroupCounts *group)
{
	double people = (double) group_people(group, analysis_metric(&check->run->analysis));

	if (!is_other_group(check, group))
		return ROLE_NONE;
	return people < check->min_people  ? ROLE_EXCLUDED
	       : people < MIN_GROUP_PEOPLE ? ROLE_SMALL
	                                   : ROLE_FULL;
}

/* As in group fairness, a small group blocks a pass only if it is outside the limit and surely
 * differs. */
static GroupGap
judge_group(const ReviewCheck *check, const GroupCounts *group)
{
	const ReviewPlan *plan = check->run->plan;
	GapForm form = check->form;
	GroupRole role = role_of(check, group);
	Parity own =
	    plan->kind->gap(plan, group, check->reference, check->which, plan->request.confidence);
	Range joint =
	    plan->kind->gap(plan, group, check->reference, check->which, check->joint_confidence)
	        .interval;
	Parity folded = {fmin(own.value, mirrored(own.value, form)),
	                 {fmin(own.interval.low, mirrored(own.interval.high, form)),
	                  isnan(joint.low)
	                      ? NAN
	                      : fmin(parity_even(form), fmin(joint.high, mirrored(joint.low, form)))}};
	bool is_behind =
	    folded.value < check->lowest_allowed && folded.interval.high < parity_even(form);

	work_check_interrupts();
	return (GroupGap){
	    group, own, folded,
	    role == ROLE_FULL || (role == ROLE_SMALL && !check->has_full_group) || is_behind,
	    isnan(check->lowest_allowed)                                            ? STATUS_NONE
	    : folded.interval.high < check->lowest_allowed && role != ROLE_EXCLUDED ? STATUS_FAIL
	    : folded.interval.low >= check->lowest_allowed                          ? STATUS_PASS
	                                                   : STATUS_INCONCLUSIVE};
}

/* The worst status first, and then the widest gap, before which comes one that is undefined. */
static int
compare_gaps(const void *left, const void *right)
{
	const GroupGap *a = left;
	const GroupGap *b = right;
	double first = isnan(a->folded.value) ? -INFINITY : a->folded.value;
	double second = isnan(b->folded.value) ? -INFINITY : b->folded.value;

	if (a->counts != b->counts || a->status != b->status)
		return a->counts != b->counts ? b->counts - a->counts : (int) b->status - (int) a->status;
	return first != second ? (first > second) - (first < second)
	                       : (a->group > b->group) - (a->group < b->group);
}

static void
add_groups(const ReviewCheck *check, Draft *draft, const GroupGap *gaps, int count)
{
	json_open_array(&draft->detail, "groups");
	for (const GroupGap *gap = gaps; gap < gaps + Min(count, MAX_KEPT_GROUPS); gap++)
	{
		json_open_object(&draft->detail, NULL);
		json_add_jsonb(&draft->detail, "group", gap->group->subject);
		json_add_integer(&draft->detail, "people",
		                 group_people(gap->group, analysis_metric(&check->run->analysis)));
		json_add_number(&draft->detail, "value", gap->signed_gap.value);
		json_add_number(&draft->detail, "ci_low", gap->signed_gap.interval.low);
		json_add_number(&draft->detail, "ci_high", gap->signed_gap.interval.high);
		json_add_text(&draft->detail, "status", gap->counts ? status_name(gap->status) : NULL);
		json_close_object(&draft->detail);
	}
	json_close_array(&draft->detail);
}

static void
judge_table(const ReviewCheck *check, Draft *draft)
{
	const ReviewPlan *plan = check->run->plan;
	Metric metric = analysis_metric(&check->run->analysis);
	GroupGap *gaps = WORK_ALLOC(GroupGap, check->table->group_count);
	int count = 0;

	for (int i = 0; i < check->table->group_count; i++)
		if (is_other_group(check, &check->table->groups[i]))
			gaps[count++] = judge_group(check, &check->table->groups[i]);
	if (count == 0)
		return;
	qsort(gaps, count, sizeof(GroupGap), compare_gaps);

	Parity worst = gaps[0].folded;

	for (int i = 1; i < count && gaps[i].counts && !isnan(worst.value); i++)
		worst.interval = (Range){fmin(worst.interval.low, gaps[i].folded.interval.low),
		                         fmin(worst.interval.high, gaps[i].folded.interval.high)};
	worst = gap_shown(worst, check->form);
	draft->status = gaps[0].status;
	draft->numbers.value = worst.value;
	draft->numbers.interval = worst.interval;
	draft->fewest =
	    (double) Min(group_people(gaps[0].group, metric), group_people(check->reference, metric));
	json_add_jsonb(&draft->detail, "group", gaps[0].group->subject);
	json_add_jsonb(&draft->detail, "reference", check->reference->subject);
	plan->kind->describe(plan, gaps[0].group, check->reference, draft);
	add_groups(check, draft, gaps, count);
}

static const char *
why_nothing_could_fail(const ReviewCheck *check, int others)
{
	const ReviewPlan *plan = check->run->plan;
	Range all = {NAN, NAN};

	if (others == 0)
		return check->reference ? "there are fewer than two groups to compare"
		                        : "there is no reference group to compare with";
	for (const GroupCounts *group = check->table->groups;
	     group < check->table->groups + check->table->group_count; group++)
		if (group == check->reference || is_other_group(check, group))
			all = (Range){fmin(all.low, plan->kind->outcomes(plan, group).low),
			              fmax(all.high, plan->kind->outcomes(plan, group).high)};
	if (!(all.high > all.low))
		return "everyone has the same outcome";
	return check->which == 0 && all.high - all.low <= plan->limits[0]
	           ? "no two outcomes differ by more than the limit"
	           : NULL;
}

static void
report_table(void *context, Reporter *reporter, const GroupTable *table)
{
	const ReviewRun *run = context;
	const ReviewPlan *plan = run->plan;
	ReviewCheck check = {run, table, analysis_reference(&run->analysis, table),
	                     .min_people = table_min_people(table, plan->min_size)};
	bool needs_labels = plan->request.label != NULL;
	TableRows rows = table_rows(table);
	FeedChange change = {};
	int others = 0;
	int excluded = 0;

	if (reporter->periods)
		group_history_enter(reporter, table, plan->min_size, 0, &change);

	const char *loss = table_loss(reporter, table, needs_labels);
	const char *shortage = loss ? loss : change.fault;

	for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
	     group++)
	{
		others += role_of(&check, group) > ROLE_EXCLUDED;
		excluded += role_of(&check, group) == ROLE_EXCLUDED;
		check.has_full_group |= role_of(&check, group) == ROLE_FULL;
	}
	check.joint_confidence =
	    1 - (1 - plan->request.confidence) / Max(others, 1) /
	            (reporter->periods ? fmax(1, periods_per_year(reporter->periods)) : 1);
	reporter_count(reporter, rows.people - needs_labels * rows.unlabelled,
	               rows.skipped + needs_labels * rows.unlabelled);
	for (check.which = 0; check.which < plan->kind->gap_count; check.which++)
	{
		if (!is_reported(plan, check.which))
			continue;

		Draft draft = begin_review(plan, reporter, check.which, table->attribute_names);

		check.form = plan->kind->gaps[check.which].form;
		check.lowest_allowed =
		    check.form == FORM_RATIO ? plan->limits[check.which] : -plan->limits[check.which];
		draft.shortage = shortage ? shortage : why_nothing_could_fail(&check, others);
		judge_table(&check, &draft);
		if (draft.status == STATUS_PASS && table_caveat(reporter, table, needs_labels))
			add_note(&draft.note, table_caveat(reporter, table, needs_labels));
		if (excluded > 0)
			add_note(&draft.note,
			         psprintf("%s under the least size can block a pass, but cannot fail",
			                  format_amount(excluded, "group", "groups")));
		if (plan->request.membership)
			add_note(&draft.note, "it " MEMBERSHIP_NOTE);
		draft_end(reporter, &draft);
	}
}

void
review_run(const void *planned, Source *source, Reporter *reporter)
{
	const ReviewPlan *plan = planned;
	ReviewRun run = {plan, analysis_begin(source, &plan->request, plan->reference)};

	plan->kind->measure(plan, &run.analysis);
	rows_end(run.analysis.audit.rows);
	tables_begin(reporter, &run.analysis.audit);
	tables_report(reporter, &run.analysis.audit, report_table, &run);
}
