#include "postgres.h"

#include "groups/benchmark.h"
#include "report/group_verdict.h"

Standings
check_standings(const GapCheck *check, Metric metric)
{
	RateTable *table = benchmark_table(check->comparison, metric, check->is_flipped);

	table->families = check->strata * measured_metrics[check->measure].count;
	if (check->plan->is_ll144)
	{
		table->min_benchmark_rows = 0;
		for (int i = 0; i < table->count; i++)
			table->roles[i] = table->roles[i] == ROLE_SMALL ? ROLE_FULL : table->roles[i];
	}
	return standings_of(table);
}

Status
check_group(const GapCheck *check, const Standings *standings, int group)
{
	double lowest_allowed = plan_lowest_allowed(check->plan, check->form);
	GroupRole role = standings->table->roles[group];

	if (isnan(lowest_allowed) || standings->benchmark == NO_GROUP || role == ROLE_NONE)
		return STATUS_NONE;

	Parity parity = standings->groups[group].parity[check->form];
	bool is_behind = standing_is_behind(standings, group, check->form, lowest_allowed);

	if (role >= ROLE_SMALL &&
	    (parity.interval.high < lowest_allowed || (is_behind && check->plan->by_significance)))
		return STATUS_FAIL;
	if (role < standings->least_full)
		return is_behind ? STATUS_INCONCLUSIVE : STATUS_NONE;

	/* No interval ever shrinks to 0, so that limit is about the people who were counted. */
	if (lowest_allowed == 0 && role == ROLE_FULL && standings->least_full == ROLE_FULL &&
	    !isnan(parity.value))
		return parity.value < 0 ? STATUS_FAIL : STATUS_PASS;
	return parity.interval.low >= lowest_allowed ? STATUS_PASS : STATUS_INCONCLUSIVE;
}

static GapVerdict
check_metric(const GapCheck *check, Metric metric)
{
	double lowest_allowed = plan_lowest_allowed(check->plan, check->form);
	Standings standings = check_standings(check, metric);
	GapVerdict verdict = {standings_gap(&standings, check->form, lowest_allowed), .metric = metric,
	                      .standings = standings};

	for (int i = 0; i < standings.table->count && standings.benchmark != NO_GROUP; i++)
	{
		verdict.status = Max(verdict.status, check_group(check, &standings, i));
		verdict.is_behind |= standing_is_behind(&standings, i, check->form, lowest_allowed);
	}
	return verdict;
}

GapVerdict
check_gap(const GapCheck *check)
{
	const MeasuredMetrics *measured = &measured_metrics[check->measure];
	GapVerdict verdict = check_metric(check, measured->metrics[0]);

	if (measured->count > 1)
	{
		GapVerdict first = verdict;
		GapVerdict second = check_metric(check, measured->metrics[1]);
		Gap gap = gap_worse(&first.gap, &second.gap);

		verdict = gap.parity.value == first.gap.parity.value ? first : second;
		verdict.gap = gap;
		verdict.is_behind = first.is_behind || second.is_behind;
		if (!isnan(first.gap.parity.value) && !isnan(second.gap.parity.value))
			verdict.status = Max(first.status, second.status);
		else
			verdict.status = isnan(first.gap.parity.value) ? second.status : first.status;
	}
	if (isnan(verdict.gap.parity.value) && !isnan(plan_lowest_allowed(check->plan, check->form)))
		verdict.status = Max(verdict.status, STATUS_INCONCLUSIVE);
	return verdict;
}

bool
check_is_ambiguous(const GapCheck *check)
{
	const GroupRequest *request = &check->plan->request;

	/* Beside a score, `positive` names the label's class, and that is often the bad one. */
	return check->measure == MEASURE_DEMOGRAPHIC_PARITY &&
	       (!request->positive || request_has_score(request)) && !request->favorable &&
	       !check->comparison->audit->is_multiclass &&
	       (check->form == FORM_RATIO || check->comparison->has_reference);
}
