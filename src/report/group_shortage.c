#include "postgres.h"

#include "core/base/work.h"
#include "report/group_shortage.h"
#include "report/shortage.h"

#define MAX_UNMENTIONED_LOSS 0.1

/* The first three keep a row out of every measure. */
typedef enum LossKind
{
	LOSS_OF_ROWS,
	LOSS_OF_WEIGHT,
	LOSS_TO_ZERO_WEIGHT,
	LOSS_OF_LABELS,
	LOSS_OF_LABELLED_WEIGHT,
	LOSS_KINDS
} LossKind;

static Lost
lost_by(const GroupCounts *group, LossKind kind)
{
	Loss loss = group->loss;
	double rows = group->labelled.rows + group->unlabelled.rows + loss.skipped;
	double weight = group->labelled.weight + group->unlabelled.weight + loss.skipped_weight;
	Lost kinds[] = {
	    [LOSS_OF_ROWS] = {loss.skipped, rows},
	    [LOSS_OF_WEIGHT] = {loss.skipped_weight, weight},
	    [LOSS_TO_ZERO_WEIGHT] = {loss.skipped + loss.weightless, rows},
	    [LOSS_OF_LABELS] = {loss.skipped + group->unlabelled.rows, rows},
	    [LOSS_OF_LABELLED_WEIGHT] = {loss.skipped_weight + group->unlabelled.weight, weight}};

	return kinds[kind];
}

static const char *
find_loss(const Reporter *reporter, const GroupTable *table, LossKind kind)
{
	static const char *const things[] = {"rows", "weight", "weight", "true outcomes",
	                                     "true outcomes, by weight"};
	const GroupCounts *end = table->groups + table->group_count;
	Lost everyone = {0, 0};

	for (const GroupCounts *group = table->groups; group < end; group++)
		everyone = (Lost){everyone.lost + lost_by(group, kind).lost,
		                  everyone.of + lost_by(group, kind).of};
	for (const GroupCounts *group = table->groups; group < end; group++)
		if (!group->is_unknown && group_is_lost(reporter, lost_by(group, kind),
		                                        lost_by(group, LOSS_OF_ROWS).of, everyone))
			return describe_loss(group_name(group->values, list_length(table->attributes)),
			                     lost_by(group, kind), things[kind]);
	return NULL;
}

const char *
table_loss(const Reporter *reporter, const GroupTable *table, bool needs_labels)
{
	const char *cause = NULL;
	Lost unknown = {0, 0};

	for (LossKind kind = 0; kind < (needs_labels ? LOSS_KINDS : LOSS_OF_LABELS) && !cause; kind++)
		cause = find_loss(reporter, table, kind);
	for (int i = 0; i < table->group_count; i++)
	{
		double people = (double) group_people(&table->groups[i], METRIC_SELECTION_RATE);

		unknown = (Lost){unknown.lost + people * table->groups[i].is_unknown, unknown.of + people};
	}
	return cause ? cause : too_many_unknown(reporter, table->attributes, unknown);
}

const char *
table_caveat(const Reporter *reporter, const GroupTable *table, bool needs_labels)
{
	Reporter strict = *reporter;

	strict.settings.max_skipped = MAX_UNMENTIONED_LOSS;
	return table_loss(&strict, table, needs_labels);
}

static double
compared_people(const GroupTable *table, const GroupCounts *group)
{
	return group_is_compared(table, group, METRIC_SELECTION_RATE)
	           ? (double) group_people(group, METRIC_SELECTION_RATE)
	           : 0;
}

double
table_minority(const GroupAudit *audit, const GroupTable *table)
{
	double people = 0;
	double commonest = 0;

	for (int class_index = 0; class_index < list_length(audit->classes); class_index++)
	{
		Comparison comparison = {audit, table, class_index};
		Rate all = {};

		work_check_interrupts();
		for (int i = 0; i < table->group_count; i++)
			if (compared_people(table, &table->groups[i]) > 0)
			{
				Rate rate = comparison_rate(&comparison, &table->groups[i], METRIC_SELECTION_RATE);

				all = (Rate){all.part + rate.part, all.whole + rate.whole,
				             .rows = all.rows + rate.rows};
			}
		people = all.rows;
		commonest = fmax(commonest, people * (audit->is_multiclass
		                                          ? rate_value(all)
		                                          : fmax(rate_value(all), 1 - rate_value(all))));
	}
	return people - commonest;
}

/* The compared people who are not in the largest group of their stratum. */
static double
outside_largest_group(const GroupTable *table)
{
	double people = 0;
	double largest = 0;
	ListCell *cell;

	foreach (cell, table->strata)
		people += outside_largest_group(lfirst(cell));
	for (int i = 0; i < table->group_count && !table->strata; i++)
	{
		people += compared_people(table, &table->groups[i]);
		largest = fmax(largest, compared_people(table, &table->groups[i]));
	}
	return people - largest;
}

const char *
table_sameness(Reporter *reporter, const GroupAudit *audit, const GroupTable *table)
{
	uintptr_t keys[][2] = {{(uintptr_t) table->attributes, 0}, {(uintptr_t) table->attributes, 1}};
	double people = 0;

	for (int i = 0; i < table->group_count; i++)
		people += compared_people(table, &table->groups[i]);

	bool has_one_group = is_suspiciously_uniform(reporter, keys[0], sizeof(keys[0]),
	                                             outside_largest_group(table), people);
	bool has_one_decision = is_suspiciously_uniform(reporter, keys[1], sizeof(keys[1]),
	                                                table_minority(audit, table), people);

	for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
	     group++)
		if (group->inferred && compared_people(table, group) > 0 &&
		    !rate_is_defined(group->inferred[METRIC_SELECTION_RATE]))
			return "the probabilities do not tell the groups apart";
	if (has_one_group)
		return "there are fewer than two groups to compare";
	return has_one_decision ? "everyone gets the same decision" : NULL;
}
