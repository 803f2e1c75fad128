#include "postgres.h"

#include <float.h>

#include "core/base/work.h"
#include "groups/benchmark.h"
#include "report/format.h"
#include "report/group_monitor.h"
#include "report/shortage.h"

/* Each ordered pair of them has its own tests. */
#define MAX_MONITORED_GROUPS 100

/* Of the usual odds of a group, and of the rarer decision. Under these the feed may be broken. */
#define MIN_GROUP_ODDS 0.8
#define MIN_MINORITY_ODDS 0.2

typedef struct KnownGroup
{
	GroupValues values;
	Jsonb *subject;
	int position;  /* in this period's table, or NO_GROUP */
	double people; /* in all periods */
	UsualShare share;
	int absent_periods;
	bool is_excluded; /* min_size is held against all periods together */
	bool was_failing; /* when last judged; then vanishing does not end that */
	bool is_failing;
} KnownGroup;

struct GroupHistory
{
	int count;
	KnownGroup groups[MAX_MONITORED_GROUPS];
	int reference; /* the latest, plus 1 */
	double people;
	UsualShare minority;
	bool was_judged; /* since it last entered a period */
};

typedef struct PairKey
{
	const GroupHistory *history;
	int class_index;
	int measure;
	int metric;
	int form;
	int is_flipped;
	int own;
	int other;
	int unused; /* so that no padding is part of the key */
} PairKey;

/* One metric of one check in this period. */
typedef struct MonitorPass
{
	Reporter *reporter;
	GroupHistory *history;
	const RateTable *table;
	MonitorRule rule;
	PairKey key;
	GroupRole least_full;
	int passing;        /* pairs that count in full, and pass */
	int open;           /* and those that do not, or are behind */
	double confidence;  /* that a pair is behind, corrected for their number */
	GroupValues behind; /* a group that is, or NULL */
	MonitorVerdict verdict;
} MonitorPass;

static KnownGroup *
find_known(GroupHistory *history, const GroupCounts *group, int width)
{
	for (int i = 0; i < history->count; i++)
		if (group_compare(history->groups[i].values, group->values, width) == 0)
			return &history->groups[i];
	if (history->count == MAX_MONITORED_GROUPS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("groups has more than %d combinations of values, which is the most that can "
		               "be followed over time",
		               MAX_MONITORED_GROUPS),
		        errhint("Band the values, or give each attribute a report of its own."));
	history->groups[history->count] = (KnownGroup){group->values, group->subject};
	return &history->groups[history->count++];
}

static double
rows_of(const GroupCounts *group)
{
	return (double) group_people(group, METRIC_SELECTION_RATE) + group->loss.skipped;
}

static double
rows_now(const KnownGroup *group, const GroupTable *table)
{
	return group->position == NO_GROUP ? 0 : rows_of(&table->groups[group->position]);
}

/*
 * A feed that loses a group's refusals, or that lets nearly everyone through, looks like a fix. So
 * during an alarm such a period is not judged. At other times people may simply have changed.
 */
static void
check_feed(GroupHistory *history, const GroupTable *table, double everyone, double minority,
           FeedChange *change)
{
	KnownGroup *end = history->groups + history->count;
	bool has_alarm = false;

	*change = (FeedChange){};
	for (const KnownGroup *group = history->groups; group < end; group++)
		has_alarm |= group->was_failing && !group->is_excluded;

	Lost rarer = {minority, everyone};
	bool is_one_sided = share_has_dropped(&history->minority, rarer, MIN_MINORITY_ODDS);

	if (is_one_sided)
		change->caveat = "far more people than usual get the same decision";
	if (share_is_held(&history->minority, rarer, is_one_sided && has_alarm))
		change->fault = change->caveat;
	for (KnownGroup *group = history->groups; group < end; group++)
	{
		Lost own = {rows_now(group, table), everyone};
		double expected = expected_rows(&group->share, everyone);
		bool is_gone = has_collapsed(own.lost, expected);
		bool is_short = is_gone || share_has_dropped(&group->share, own, MIN_GROUP_ODDS);

		if (is_short)
			change->caveat =
			    psprintf("the group %s has %s rows, where about %s are usual",
			             group_name(group->values, list_length(table->attributes)),
			             format_count((int64) own.lost), format_count((int64) expected));
		if (share_is_held(&group->share, own, is_gone || (is_short && has_alarm)))
			change->fault = change->caveat;
	}
}

GroupHistory *
group_history_enter(Reporter *reporter, const GroupTable *table, double min_size, double minority,
                    FeedChange *change)
{
	uintptr_t key = (uintptr_t) table->attributes;
	GroupHistory *history = reporter_series(reporter, &key, sizeof(key), sizeof(GroupHistory));
	int width = list_length(table->attributes);
	double everyone = 0;

	for (int i = 0; i < history->count; i++)
		history->groups[i].position = NO_GROUP;
	for (int i = 0; i < table->group_count; i++)
	{
		everyone += rows_of(&table->groups[i]);
		if (!table->groups[i].is_unknown)
			find_known(history, &table->groups[i], width)->position = i;
	}
	history->people += everyone;
	for (KnownGroup *group = history->groups; group < history->groups + history->count; group++)
	{
		double rows = rows_now(group, table);

		group->people += rows;
		group->is_excluded = group->people < (min_size < 1 ? min_size * history->people : min_size);
		if (history->was_judged)
		{
			group->was_failing = group->is_failing;
			group->is_failing = false;
		}
		group->absent_periods = rows > 0 ? 0 : group->absent_periods + 1;
	}
	check_feed(history, table, everyone, minority, change);
	history->was_judged = false;
	return history;
}

static GroupRole
role_now(const MonitorPass *pass, int known)
{
	const KnownGroup *group = &pass->history->groups[known];
	GroupRole role = group->position == NO_GROUP ? ROLE_NONE : pass->table->roles[group->position];

	return role == ROLE_NONE ? role : group->is_excluded ? ROLE_EXCLUDED : Max(role, ROLE_SMALL);
}

static void
note_alarm(MonitorPass *pass, const Monitor *monitor, int own, int other)
{
	const Evidence *worst = pass->verdict.alarm;

	if (!worst || parity_value(monitor->alarm.total, pass->rule.form) <
	                  parity_value(worst->total, pass->rule.form))
		pass->verdict =
		    (MonitorVerdict){STATUS_FAIL, &monitor->alarm, pass->history->groups[own].subject,
		                     pass->history->groups[other].subject};
}

/* `rates` are undefined if the period says nothing of the pair. */
static void
monitor_pair(MonitorPass *pass, int own, int other, RatePair rates)
{
	KnownGroup *groups = pass->history->groups;

	pass->key.own = own;
	pass->key.other = other;

	Monitor *monitor =
	    reporter_series(pass->reporter, &pass->key, sizeof(PairKey), sizeof(Monitor));
	GroupRole least = Min(role_now(pass, own), role_now(pass, other));

	work_check_interrupts();
	if (least > ROLE_NONE && rate_is_defined(rates.own))
		monitor_add(monitor, &pass->rule, rates, pass->reporter->period);
	if (groups[other].is_excluded && !pass->table->has_reference && !pass->table->is_two_sided)
		return;
	groups[own].is_failing |= monitor->is_failing;
	if (monitor->is_failing && !groups[own].is_excluded && !groups[other].is_excluded)
		note_alarm(pass, monitor, own, other);
	else if (monitor->is_failing || monitor_is_behind(monitor, &pass->rule, pass->confidence))
	{
		pass->open++;
		pass->behind = groups[own].values;
	}
	else if (least >= pass->least_full)
		*(monitor->is_passing ? &pass->passing : &pass->open) += 1;
}

static bool
is_followed(const KnownGroup *group)
{
	return group->absent_periods <= MAX_SHORT_PERIODS || group->was_failing;
}

static void
monitor_against(MonitorPass *pass, int other, RatePair *pairs)
{
	const KnownGroup *groups = pass->history->groups;
	bool is_here = groups[other].position != NO_GROUP;

	if (is_here)
		rate_table_pairs(pass->table, groups[other].position, pairs);
	for (int own = 0; own < pass->history->count; own++)
	{
		RatePair rates = is_here && groups[own].position != NO_GROUP ? pairs[groups[own].position]
		                                                             : (RatePair){};

		if (own == other || !is_followed(&groups[own]))
			continue;
		monitor_pair(pass, own, other, rates);
		if (pass->table->has_reference && pass->table->is_two_sided)
			monitor_pair(pass, other, own, pair_reversed(rates));
	}
}

/* Groups that have had only a few people so far cannot raise an alarm, so they cost the others
 * nothing. */
static double
pairs_that_can_fail(const GroupHistory *history, bool has_reference)
{
	double groups = 0;

	for (int i = 0; i < history->count; i++)
		groups += is_followed(&history->groups[i]) && history->groups[i].people >= MIN_GROUP_PEOPLE;
	return fmax(1, has_reference ? groups - 1 : groups * (groups - 1) / 2);
}

static void
monitor_metric(MonitorPass *pass, GroupHistory *history)
{
	const RateTable *table = pass->table;
	RatePair *pairs = WORK_ALLOC(RatePair, table->count);

	pass->least_full = rate_table_count(table, ROLE_FULL) >= 2 ? ROLE_FULL : ROLE_SMALL;
	for (int i = 0; i < history->count && table->reference != NO_GROUP; i++)
		if (history->groups[i].position == table->reference)
			history->reference = i + 1;
	if (table->has_reference && history->reference > 0 &&
	    role_now(pass, history->reference - 1) < pass->least_full)
		pass->least_full = ROLE_SMALL;
	for (int other = 0; other < history->count; other++)
		if (table->has_reference ? other == history->reference - 1
		                         : is_followed(&history->groups[other]))
			monitor_against(pass, other, pairs);
}

MonitorVerdict
monitor_gap(Reporter *reporter, GroupHistory *history, const GapCheck *check)
{
	const MeasuredMetrics *measured = &measured_metrics[check->measure];
	double pairs = measured->count * pairs_that_can_fail(history, check->comparison->has_reference);
	double chances = periods_per_year(reporter->periods) * pairs;
	MonitorPass pass = {
	    reporter, history,
	    .rule = {check->form, plan_lowest_allowed(check->plan, check->form),
	             check->plan->by_significance, 1 - reporter->settings.confidence, chances},
	    .key = {history, check->comparison->class_index, check->measure, 0, check->form,
	            check->is_flipped},
	    .confidence =
	        1 - fmax((1 - reporter->settings.confidence) / pairs / BREACH_SIZES, DBL_EPSILON)};

	history->was_judged = true;
	for (int i = 0; i < measured->count; i++)
	{
		int judged = pass.passing + pass.open;

		pass.key.metric = measured->metrics[i];
		pass.table = benchmark_table(check->comparison, measured->metrics[i], check->is_flipped);
		monitor_metric(&pass, history);
		pass.open += pass.passing + pass.open == judged;
	}
	if (pass.verdict.alarm)
		return pass.verdict;
	pass.verdict.status = pass.open > 0 ? STATUS_INCONCLUSIVE : STATUS_PASS;
	if (pass.behind)
		pass.verdict.note =
		    psprintf("recent periods put the group %s outside the limit",
		             group_name(pass.behind, list_length(check->comparison->table->attributes)));
	return pass.verdict;
}
