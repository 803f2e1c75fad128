#include "postgres.h"

#include "core/base/work.h"
#include "core/stats/significance.h"
#include "groups/compare.h"
#include "groups/reference.h"

const char *const measure_names[] = {"demographic_parity",
                                     "equal_opportunity",
                                     "predictive_equality",
                                     "equalized_odds",
                                     "predictive_parity",
                                     "accuracy_parity",
                                     NULL};

const Metric measured_metrics[] = {
    [MEASURE_DEMOGRAPHIC_PARITY] = METRIC_SELECTION_RATE,
    [MEASURE_EQUAL_OPPORTUNITY] = METRIC_TPR,
    [MEASURE_PREDICTIVE_EQUALITY] = METRIC_FPR,
    [MEASURE_EQUALIZED_ODDS] = METRIC_TPR,
    [MEASURE_PREDICTIVE_PARITY] = METRIC_PRECISION,
    [MEASURE_ACCURACY_PARITY] = METRIC_ACCURACY,
};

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

static Rate
group_rate(const Comparison *comparison, const GroupCounts *group, Metric metric)
{
	if (lacks_labels(comparison, metric))
		return (Rate){0};
	if (metric == METRIC_AUC)
		return auc_rate(&group->auc);
	return confusion_rate(&group->by_class[comparison->class_index], metric);
}

static RateGaps
metric_gaps(const Comparison *comparison, Metric metric, int families)
{
	const GroupTable *table = comparison->table;
	Rate *rates = WORK_ALLOC(Rate, table->group_count);

	for (int i = 0; i < table->group_count; i++)
		if (group_is_compared(comparison->audit, &table->groups[i], metric))
			rates[i] = group_rate(comparison, &table->groups[i], metric);
	return rate_gaps_of(rates, table->group_count, comparison->audit->request->confidence,
	                    families);
}

/* A lender learns only whether the approved repay. Its true positive rates would all be 1. */
static const char *
find_label_fault(const GroupTable *table, int class_index)
{
	double rows[CONFUSION_CELLS] = {0};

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

Comparison
comparison_begin(const GroupAudit *audit, const GroupTable *table, int class_index, List *reference)
{
	Comparison comparison = {
	    audit, table, class_index,
	    .references = {reference_find(reference, audit, table, METRIC_SELECTION_RATE),
	                   reference_find(reference, audit, table, METRIC_BASE_RATE)},
	    .label_fault = find_label_fault(table, class_index)};

	comparison.selection = metric_gaps(&comparison, METRIC_SELECTION_RATE, 1);
	return comparison;
}

static void
add_note(const char **note, const char *more)
{
	*note = *note ? psprintf("%s; %s", *note, more) : more;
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

static Gap
metric_gap(const Comparison *comparison, Metric metric, int families, const char **note)
{
	RateGaps gaps = metric_gaps(comparison, metric, families);
	int compared = 0;

	for (int i = 0; i < comparison->table->group_count; i++)
		compared += group_is_compared(comparison->audit, &comparison->table->groups[i], metric);
	note_groups(note, compared - gaps.defined, psprintf("with no %s", metric_name(metric)));
	return rate_gaps_widest(&gaps);
}

Gap
comparison_gap(const Comparison *comparison, Measure measure, const char **note)
{
	const GroupTable *table = comparison->table;
	Metric metric = measured_metrics[measure];
	int unknown = 0;
	int too_small = 0;
	Gap gap;

	for (int i = 0; i < table->group_count; i++)
	{
		unknown += table->groups[i].is_unknown;
		too_small += !table->groups[i].is_unknown &&
		             !group_is_compared(comparison->audit, &table->groups[i], metric);
	}
	*note = NULL;
	note_groups(note, unknown, "with a NULL value");
	note_groups(note, too_small, "under min_size");
	if (measure == MEASURE_EQUALIZED_ODDS)
	{
		Gap true_positives = metric_gap(comparison, METRIC_TPR, 2, note);
		Gap false_positives = metric_gap(comparison, METRIC_FPR, 2, note);

		gap = gap_worse(&true_positives, &false_positives);
	}
	else
		gap = metric_gap(comparison, metric, 1, note);

	if (isnan(gap.difference))
		add_note(note, "fewer than two groups to compare");
	else if (isnan(gap.ratio))
		add_note(note, "no ratio: every rate is 0");
	note_unlabelled(comparison, metric, note);
	if (lacks_labels(comparison, metric))
		*note = comparison->label_fault;
	return gap;
}

static void
compare_with(const Comparison *comparison, const GroupCounts *group, Metric metric,
             GroupEstimate *estimate)
{
	const GroupCounts *reference = estimate->reference;
	Rate other = group_rate(comparison, reference, metric);

	estimate->difference = rate_difference(estimate->rate, other);
	estimate->ratio = rate_ratio(estimate->rate, other);
	if (group == reference || !rate_is_defined(estimate->rate))
		return;
	if (!rate_is_defined(other))
		add_note(&estimate->note, "undefined for the reference group");
	else if (metric == METRIC_AUC)
		estimate->p_value = normal_p_value(estimate->difference, auc_variance(&group->auc) +
		                                                             auc_variance(&reference->auc));
	else
		estimate->p_value =
		    rate_p_value(estimate->rate, other, comparison->audit->request->weight != NULL);
}

GroupEstimate
comparison_estimate(const Comparison *comparison, int position, Metric metric)
{
	const GroupCounts *group = &comparison->table->groups[position];
	double confidence = comparison->audit->request->confidence;
	int reference = metric == METRIC_IMPACT_RATIO
	                    ? comparison->selection.highest
	                    : comparison->references[metric_needs_label(metric)];
	GroupEstimate estimate = {.rate = group_rate(comparison, group, metric),
	                          .value = NAN,
	                          .interval = {NAN, NAN},
	                          .difference = NAN,
	                          .ratio = NAN,
	                          .p_value = NAN};

	if (lacks_labels(comparison, metric))
	{
		estimate.note = comparison->label_fault;
		return estimate;
	}
	if (!group_is_compared(comparison->audit, group, metric))
		add_note(&estimate.note, group->is_unknown ? "left out of comparisons: NULL value"
		                                           : "left out of comparisons: under min_size");
	else if (reference == NO_GROUP)
		add_note(&estimate.note, "no reference group to compare with");
	else
	{
		estimate.reference = &comparison->table->groups[reference];
		compare_with(comparison, group, metric, &estimate);
	}

	if (metric == METRIC_IMPACT_RATIO)
	{
		estimate.value = estimate.ratio;
		estimate.interval = rate_gaps_impact_interval(&comparison->selection, position);
	}
	else
	{
		estimate.value = rate_value(estimate.rate);
		estimate.interval = metric == METRIC_AUC ? auc_interval(&group->auc, confidence)
		                                         : rate_interval(estimate.rate, confidence);
	}
	if (!rate_is_defined(estimate.rate))
		add_note(&estimate.note, metric == METRIC_AUC ? "undefined: needs both labels"
		                                              : "undefined: a rate over no rows");
	note_unlabelled(comparison, metric, &estimate.note);
	return estimate;
}
