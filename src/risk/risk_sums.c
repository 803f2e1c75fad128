#include "postgres.h"

#include "core/base/limits.h"
#include "core/base/work.h"
#include "reading/names.h"
#include "risk/counterfactuals.h"
#include "risk/risk_sums.h"

/* The class that `gained` and `lost` count moves into and out of. */
typedef struct PositiveClass
{
	const char *given; /* NULL for true or 1 */
	ClassName name;
	bool has_label; /* it is a whole number or a boolean, and so can be that of such a model */
	int64 label;
	bool is_seen;
	bool all_are_booleans;
	Categories *others; /* what the model gave until then, for the error */
} PositiveClass;

typedef struct RiskAccumulator
{
	const ValueCombinations *combinations;
	GroupRisk *everyone;
	MemoryContext memory;
	Grouping *grouping;   /* NULL without `by` */
	List *by_combination; /* a GroupRisk for each of the grouping's */
	double probability;
	/* The chance of each other value on each axis: [0] if one's own is among them, else [1]. */
	double step[MAX_AXES][2];
	PositiveClass positive;
	bool has_answer;
	int64 first_answer;
} RiskAccumulator;

static size_t
group_size(const ValueCombinations *combinations)
{
	return offsetof(GroupRisk, effects) + (combinations->axis_count + 1) * sizeof(Effect);
}

static GroupRisk *
group_new(const ValueCombinations *combinations)
{
	GroupRisk *group = work_alloc(1, group_size(combinations));

	group->answers = (Answers){PG_INT64_MAX, PG_INT64_MIN};
	return group;
}

static GroupRisk *
find_group(RiskAccumulator *accumulator, const TupleTableSlot *row)
{
	int number = grouping_add(accumulator->grouping, row->tts_values, row->tts_isnull, 1);

	if (unlikely(number == list_length(accumulator->by_combination)))
	{
		MemoryContext row_memory = MemoryContextSwitchTo(accumulator->memory);

		accumulator->by_combination =
		    lappend(accumulator->by_combination, group_new(accumulator->combinations));
		MemoryContextSwitchTo(row_memory);
	}
	return list_nth(accumulator->by_combination, number);
}

static PositiveClass
positive_class(const ValueCombinations *combinations, const char *given)
{
	PositiveClass positive = {given, class_name_of(given ? given : "true"), .is_seen = !given,
	                          .all_are_booleans = true};
	SourceColumn *answers = WORK_ALLOC(SourceColumn, 1);
	char *end;

	errno = 0;
	positive.label = positive.name.truth != NO_TRUTH ? positive.name.truth
	                                                 : strtoi64(positive.name.key, &end, 10);
	positive.has_label =
	    positive.name.truth != NO_TRUTH || (errno == 0 && end != positive.name.key && *end == '\0');
	*answers = (SourceColumn){.name = "model",
	                          .argument = "model",
	                          .type = combinations->model->type,
	                          .collation = combinations->model->collation};
	positive.others = categories_new(combinations->reading, answers, READ_AS_CLASSES, MAX_OUTCOMES);
	return positive;
}

static inline bool
is_positive(RiskAccumulator *accumulator, const Counterfactuals *person, int combination)
{
	PositiveClass *positive = &accumulator->positive;
	Decision decision = person->decisions[combination];
	bool is_text = accumulator->combinations->model->type == TEXTOID;

	if (person->nulls[combination])
		return false;

	bool matches = is_text ? same_class(decision.name, &positive->name)
	                       : positive->has_label & (decision.label == positive->label);

	positive->all_are_booleans &=
	    is_text ? decision.name->truth != NO_TRUTH : (uint64) decision.label <= 1;
	if (unlikely(!positive->is_seen))
	{
		positive->is_seen = matches;
		categories_add(positive->others, person->answers[combination], false, 1);
	}
	return matches;
}

static void
check_positive(PositiveClass *positive, bool allows_one_class)
{
	if (positive->is_seen)
		return;
	categories_finish(positive->others);
	if (list_length(positive->others->sorted) > allows_one_class &&
	    categories_lack_class(positive->others, positive->given))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("model never gives the class \"%s\"", positive->given),
		        errdetail("It gives %s.", categories_list_values(positive->others)),
		        errhint("Name one of them in positive."));
}

/* Sets of effects are bit masks: a bit for each axis, then one for all together. */
static inline void
add_changes(RiskAccumulator *accumulator, const Counterfactuals *person, bool was_positive,
            Effect *effects)
{
	const ValueCombinations *combinations = accumulator->combinations;
	int together = combinations->axis_count;
	uint32 outside = person->outside_axes;
	uint32 affected = 0;
	uint32 made_positive = 0;

	for (int i = 0; i < person->change_count; i++)
	{
		uint32 axes = changed_axes(combinations, person, person->changes[i]);
		uint32 alone = (axes & (axes - 1)) == 0 ? axes : 0;
		uint32 moved = alone | 1U << together;
		double chance = 1;

		for (int axis = 0; axis < together; axis++)
		{
			double step = accumulator->step[axis][outside >> axis & 1];
			double chances[2] = {1 - accumulator->probability, step};

			chance *= chances[axes >> axis & 1];
			effects[axis].chance += step * (alone >> axis & 1);
		}
		effects[together].chance += chance;
		affected |= moved;
		made_positive |= moved * is_positive(accumulator, person, person->changes[i]);
	}
	for (int i = 0; i <= together; i++)
	{
		effects[i].affected += affected >> i & 1;
		effects[i].gained += made_positive >> i & 1;
		effects[i].lost += affected >> i & was_positive;
	}
}

static inline void
add_answer(RiskAccumulator *accumulator, const Counterfactuals *person, Answers *answers)
{
	Decision own = person->decisions[person->own];
	int64 answer = accumulator->combinations->model->type != TEXTOID ? own.label
	               : own.name                                        ? own.name->key_hash
	                                                                 : 0;

	if (unlikely(!accumulator->has_answer))
		accumulator->first_answer = answer;
	accumulator->has_answer = true;
	answers->lowest = Min(answers->lowest, answer);
	answers->highest = Max(answers->highest, answer);
	answers->unusual += (answer != accumulator->first_answer) | (person->change_count > 0);
}

static void
add_person(const Counterfactuals *person, void *context)
{
	RiskAccumulator *accumulator = context;
	GroupRisk *group =
	    accumulator->grouping ? find_group(accumulator, person->row) : accumulator->everyone;

	if (unlikely(person->is_skipped))
	{
		group->skipped++;
		return;
	}

	bool was_positive = is_positive(accumulator, person, person->own);

	group->people++;
	add_answer(accumulator, person, &group->answers);
	if (person->change_count > 0)
		add_changes(accumulator, person, was_positive, group->effects);
}

static void
add_group(const ValueCombinations *combinations, GroupRisk *sum, const GroupRisk *group)
{
	work_check_interrupts();
	sum->people += group->people;
	sum->skipped += group->skipped;
	sum->answers = (Answers){Min(sum->answers.lowest, group->answers.lowest),
	                         Max(sum->answers.highest, group->answers.highest),
	                         sum->answers.unusual + group->answers.unusual};
	for (int i = 0; i <= combinations->axis_count; i++)
	{
		sum->effects[i].chance += group->effects[i].chance;
		sum->effects[i].affected += group->effects[i].affected;
		sum->effects[i].gained += group->effects[i].gained;
		sum->effects[i].lost += group->effects[i].lost;
	}
}

GroupRisk *
risk_sums_total(const ValueCombinations *combinations, List *groups)
{
	GroupRisk *total = group_new(combinations);
	ListCell *cell;

	foreach (cell, groups)
		add_group(combinations, total, lfirst(cell));
	return total;
}

/* Puts the groups in order, and joins the combinations that turned out to be one. */
static List *
finish_groups(RiskAccumulator *accumulator)
{
	int *positions;
	ListCell *cell;

	grouping_finish(accumulator->grouping);

	List *values = grouping_sorted(accumulator->grouping, &positions);
	List *groups = NIL;

	for (int i = 0; i < list_length(values); i++)
		groups = lappend(groups, NULL);
	foreach (cell, accumulator->by_combination)
	{
		int position = positions[foreach_current_index(cell)];
		GroupRisk *group = lfirst(cell);

		group->values = list_nth(values, position);
		if (list_nth(groups, position))
			add_group(accumulator->combinations, list_nth(groups, position), group);
		else
			lfirst(list_nth_cell(groups, position)) = group;
	}
	return groups;
}

RiskSums
risk_sums_run(ValueCombinations *combinations, List *by, const char *positive, double probability,
              bool allows_one_class)
{
	RiskSums sums = {group_new(combinations)};
	RiskAccumulator accumulator = {.combinations = combinations,
	                               .everyone = sums.everyone,
	                               .memory = CurrentMemoryContext,
	                               .grouping =
	                                   by != NIL ? grouping_new(combinations->reading, by) : NULL,
	                               .probability = probability,
	                               .positive = positive_class(combinations, positive)};
	CounterfactualScan scan = {.handle = add_person, .context = &accumulator};
	ListCell *cell;

	for (int axis = 0; axis < combinations->axis_count; axis++)
	{
		accumulator.step[axis][0] = probability / (combinations->axes[axis]->count - 1);
		accumulator.step[axis][1] = probability / combinations->axes[axis]->count;
	}
	foreach (cell, by)
		scan.columns = lappend(scan.columns, (char *) ((SourceColumn *) lfirst(cell))->sql);

	counterfactuals_run(combinations, &scan);
	check_positive(&accumulator.positive, allows_one_class);
	sums.has_positive = positive || accumulator.positive.all_are_booleans;
	if (accumulator.grouping)
	{
		sums.groups = finish_groups(&accumulator);
		sums.everyone = risk_sums_total(combinations, sums.groups);
	}
	return sums;
}
