#include "postgres.h"

#include "core/base/work.h"
#include "groups/compare.h"
#include "groups/reference.h"
#include "pg/hints.h"
#include "pg/text.h"

const char *const measure_names[] = {"demographic_parity",
                                     "equal_opportunity",
                                     "predictive_equality",
                                     "equalized_odds",
                                     "predictive_parity",
                                     "accuracy_parity",
                                     NULL};

const MeasuredMetrics measured_metrics[] = {
    [MEASURE_DEMOGRAPHIC_PARITY] = {1, {METRIC_SELECTION_RATE}},
    [MEASURE_EQUAL_OPPORTUNITY] = {1, {METRIC_TPR}},
    [MEASURE_PREDICTIVE_EQUALITY] = {1, {METRIC_FPR}},
    [MEASURE_EQUALIZED_ODDS] = {2, {METRIC_TPR, METRIC_FPR}},
    [MEASURE_PREDICTIVE_PARITY] = {1, {METRIC_PRECISION}},
    [MEASURE_ACCURACY_PARITY] = {1, {METRIC_ACCURACY}},
};

Measure
measure_named(const char *name, const char *where)
{
	for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
		if (pg_strcasecmp(name, measure_names[measure]) == 0)
			return measure;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("unknown value \"%s\" in %s", name, where),
	        errhint_known_names(name, measure_names));
}

int
audit_metric_count(const GroupAudit *audit)
{
	if (!audit->request->label)
		return METRIC_BASE_RATE;
	return request_has_auc(audit->request) ? METRIC_AUC + 1 : METRIC_AUC;
}

int
audit_measure_count(const GroupAudit *audit)
{
	return audit->request->label ? MEASURE_COUNT : 1;
}

static bool
lacks_labels(const Comparison *comparison, Metric metric)
{
	return comparison->label_fault && metric_needs_both_sides(metric);
}

static bool
follows_favorable(const Comparison *comparison, Metric metric)
{
	return comparison->audit->favorable && !metric_needs_label(metric);
}

const char *
comparison_class(const Comparison *comparison, Metric metric)
{
	return follows_favorable(comparison, metric)
	           ? comparison->audit->favorable
	           : list_nth(comparison->audit->classes, comparison->class_index);
}

Rate
comparison_rate(const Comparison *comparison, const GroupCounts *group, Metric metric)
{
	if (lacks_labels(comparison, metric))
		return (Rate){};
	if (metric == METRIC_AUC)
		return auc_rate(group->auc);
	if (group->inferred && !comparison->is_weighted)
		return group->inferred[metric];

	int matrix = comparison->class_index + follows_favorable(comparison, metric);
	Rate rate = confusion_rate(&group->by_class[matrix], metric);

	if (comparison->profiles)
		rate =
		    rate_allow_for_unseen(rate, &comparison->profiles[metric_needs_label(metric)], metric);
	return group->repeats && rate_is_defined(rate)
	           ? repeats_discount(&group->repeats[matrix], metric, rate)
	           : rate;
}

RateTable *
comparison_extremes(const Comparison *comparison, Metric metric)
{
	const GroupTable *table = comparison->table;
	RateTable *rates = WORK_ALLOC(RateTable, 1);

	*rates = (RateTable){table->group_count, WORK_ALLOC(Rate, table->group_count),
	                     WORK_ALLOC(GroupRole, table->group_count),
	                     .confidence = comparison->audit->request->confidence, .families = 1};
	for (int i = 0; i < table->group_count; i++)
	{
		rates->rates[i] = comparison_rate(comparison, &table->groups[i], metric);
		if (group_is_compared(table, &table->groups[i], metric) && rate_is_defined(rates->rates[i]))
			rates->roles[i] = ROLE_FULL;
	}
	return rates;
}

/* A lender learns only whether the approved repay. Its true positive rates would all be 1. */
static const char *
find_label_fault(const GroupTable *table, int class_index)
{
	double rows[CONFUSION_CELLS] = {};

	for (int i = 0; i < table->group_count; i++)
		for (int cell = 0; cell < CONFUSION_CELLS; cell++)
			rows[cell] += table->groups[i].by_class[class_index].of[cell].rows;

	bool among_selected = rows[TRUE_POSITIVE] + rows[FALSE_POSITIVE] > 0;
	bool among_rest = rows[TRUE_NEGATIVE] + rows[FALSE_NEGATIVE] > 0;

	if (!among_selected && rows[UNLABELLED_POSITIVE] > 0)
		return "none of the selected has a label";
	if (!among_rest && rows[UNLABELLED_NEGATIVE] > 0)
		return "only the selected have labels";
	return NULL;
}

static const Confusion *
find_profiles(const GroupAudit *audit, const GroupTable *table, int class_index)
{
	Confusion *profiles = WORK_ALLOC(Confusion, 2);

	for (int i = 0; i < table->group_count; i++)
	{
		const Confusion *matrices = table->groups[i].by_class + class_index;

		confusion_add_profile(&profiles[false], &matrices[audit->favorable != NULL],
		                      METRIC_SELECTION_RATE);
		confusion_add_profile(&profiles[true], matrices, METRIC_BASE_RATE);
	}
	return profiles;
}

Comparison
comparison_begin(const GroupAudit *audit, const GroupTable *table, int class_index, List *reference)
{
	return (Comparison){audit,
	                    table,
	                    class_index,
	                    reference_applies(reference, audit, table),
	                    {reference_find(reference, audit, table, METRIC_SELECTION_RATE),
	                     reference_find(reference, audit, table, METRIC_BASE_RATE)},
	                    find_label_fault(table, class_index),
	                    audit->request->weight ? find_profiles(audit, table, class_index) : NULL};
}

static void
note_unlabelled(const Comparison *comparison, Metric metric, const char **note)
{
	if (comparison->audit->unlabelled > 0 && metric_needs_label(metric))
		add_note(note, "counts only rows with a label");
}

static void
note_groups(const char **note, int count, const char *reason)
{
	if (count > 0)
		add_note(note, psprintf("%d group%s %s left out", count, count > 1 ? "s" : "", reason));
}

/* Returns how many groups are compared. */
static int
note_left_out(const GroupTable *table, Metric metric, const char **note)
{
	int unknown = 0;
	int compared = 0;

	for (int i = 0; i < table->group_count; i++)
	{
		unknown += table->groups[i].is_unknown;
		compared += group_is_compared(table, &table->groups[i], metric);
	}
	note_groups(note, unknown, "with a NULL value");
	note_groups(note, table->group_count - unknown - compared,
	            table->min_people > 1 ? "under min_size" : "with no usable row");
	return compared;
}

void
comparison_gaps(const Comparison *comparison, Measure measure, Gap gaps[FORM_COUNT],
                const char **note)
{
	const MeasuredMetrics *measured = &measured_metrics[measure];

	*note = NULL;

	int compared = note_left_out(comparison->table, measured->metrics[0], note);

	for (int i = 0; i < measured->count; i++)
	{
		RateTable *table = comparison_extremes(comparison, measured->metrics[i]);
		int undefined = compared - rate_table_count(table, ROLE_FULL);

		table->families = measured->count;

		Standings standings = standings_of(table);

		if (undefined > 0)
			note_groups(note, undefined, psprintf("with no %s", metric_name(measured->metrics[i])));
		for (GapForm form = 0; form < FORM_COUNT; form++)
		{
			Gap gap = standings_gap(&standings, form, NAN);

			gaps[form] = i > 0 ? gap_worse(&gaps[form], &gap) : gap;
		}
	}
	if (gaps[FORM_DIFFERENCE].lowest == NO_GROUP)
		add_note(note, "fewer than two groups to compare");
	else if (isnan(gaps[FORM_RATIO].parity.value))
		add_note(note, "no ratio: every rate is 0");
	note_unlabelled(comparison, measured->metrics[0], note);
	if (comparison->audit->request->membership)
		add_note(note, MEMBERSHIP_NOTE);
	if (lacks_labels(comparison, measured->metrics[0]))
		*note = comparison->label_fault;
}

static Range
interval_of(const Comparison *comparison, const GroupCounts *group, Metric metric, Rate rate)
{
	double confidence = comparison->audit->request->confidence;

	return metric == METRIC_AUC ? auc_interval(group->auc, confidence)
	                            : rate_interval(rate, confidence);
}

bool
comparison_is_backwards(const Comparison *comparison, const GroupCounts *group)
{
	return group->auc && rate_value(auc_rate(group->auc)) < 0.5 &&
	       interval_of(comparison, group, METRIC_AUC, (Rate){}).high < 0.5;
}

static void
compare_with(const Comparison *comparison, const GroupCounts *group, Metric metric,
             GroupEstimate *estimate)
{
	const GroupRequest *request = comparison->audit->request;
	const GroupCounts *reference = estimate->reference;
	RatePair rates = {estimate->rate, comparison_rate(comparison, reference, metric)};

	for (GapForm form = 0; form < FORM_COUNT; form++)
		estimate->parity[form].value = parity_value(rates, form);
	if (group == reference || !rate_is_defined(rates.own))
		return;
	if (!rate_is_defined(rates.other))
	{
		add_note(&estimate->note, "undefined for the reference group");
		return;
	}

	Range other = interval_of(comparison, reference, metric, rates.other);

	for (GapForm form = 0; form < FORM_COUNT; form++)
		if (!isnan(estimate->parity[form].value))
			estimate->parity[form].interval = parity_interval(
			    form, estimate->value, estimate->interval, rate_value(rates.other), other);
	estimate->p_value = metric == METRIC_AUC ? auc_p_value(group->auc, reference->auc)
	                                         : rate_p_value(rates.own, rates.other,
	                                                        request->weight || request->person ||
	                                                            request->membership);
}

const char *
why_left_out(const GroupCounts *group, Metric metric)
{
	if (group->is_unknown)
		return "left out of comparisons: NULL value";
	return group_people(group, metric) > 0 ? "left out of comparisons: under min_size"
	                                       : "left out of comparisons: no usable row";
}

GroupEstimate
comparison_estimate(const Comparison *comparison, const Standings *selection, int position,
                    Metric metric)
{
	static const Parity undefined = {NAN, {NAN, NAN}};
	const GroupCounts *group = &comparison->table->groups[position];
	int reference = metric == METRIC_IMPACT_RATIO
	                    ? selection->benchmark
	                    : comparison->references[metric_needs_label(metric)];
	GroupEstimate estimate = {comparison_rate(comparison, group, metric),
	                          NAN,
	                          {NAN, NAN},
	                          NULL,
	                          {undefined, undefined},
	                          NAN};

	if (lacks_labels(comparison, metric))
	{
		estimate.note = comparison->label_fault;
		return estimate;
	}
	estimate.value = rate_value(estimate.rate);
	estimate.interval = interval_of(comparison, group, metric, estimate.rate);
	if (!group_is_compared(comparison->table, group, metric))
		add_note(&estimate.note, why_left_out(group, metric));
	else if (reference == NO_GROUP)
		add_note(&estimate.note, "no reference group to compare with");
	else
	{
		estimate.reference = &comparison->table->groups[reference];
		compare_with(comparison, group, metric, &estimate);
	}
	if (metric == METRIC_IMPACT_RATIO)
	{
		Parity impact =
		    estimate.reference ? selection->groups[position].parity[FORM_RATIO] : undefined;

		estimate.value = impact.value;
		estimate.interval =
		    position == reference && rate_table_count(selection->table, ROLE_SMALL) < 2
		        ? undefined.interval
		        : impact.interval;
	}
	if (!rate_is_defined(estimate.rate))
		add_note(&estimate.note, metric == METRIC_AUC ? "undefined: needs both labels"
		                         : group->inferred    ? UNTOLD_NOTE
		                                              : "undefined: a rate over no rows");
	if (metric == METRIC_AUC && estimate.interval.high < 0.5)
		add_note(&estimate.note, "under 0.5: high scores go with the negative label");
	note_unlabelled(comparison, metric, &estimate.note);
	if (group->inferred)
		add_note(&estimate.note, MEMBERSHIP_NOTE);
	return estimate;
}
