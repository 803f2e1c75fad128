#include "postgres.h"

#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "pg/group_keys.h"
#include "reading/prediction.h"
#include "risk/counterfactuals.h"
#include "risk/risk_sums.h"

typedef struct RiskAccumulator
{
	const ValueCombinations *combinations;
	RiskSums sums;
	MemoryContext memory;
	GroupKeys *keys; /* NULL without `by` */
	double probability;
	/* The chance of each other value, on each axis, for those inside [0] and outside [1] it. */
	double step[MAX_AXES][2];
	bool positive_is_given;
	Datum positive;
	bool saw_positive;
	bool saw_other_than_0_and_1;
} RiskAccumulator;

static size_t
group_size(const ValueCombinations *combinations)
{
	return offsetof(GroupRisk, effects) + (combinations->axis_count + 1) * sizeof(Effect);
}

RiskSums
risk_sums_empty(const ValueCombinations *combinations)
{
	return (RiskSums){.everyone = work_alloc(1, group_size(combinations))};
}

static GroupRisk *
find_group(RiskAccumulator *accumulator, const TupleTableSlot *row)
{
	int number = group_keys_add(accumulator->keys, row->tts_values, row->tts_isnull);

	if (unlikely(number == list_length(accumulator->sums.groups)))
	{
		MemoryContext row_memory = MemoryContextSwitchTo(accumulator->memory);
		GroupRisk *group = work_alloc(1, group_size(accumulator->combinations));

		group->values = llast(group_keys_values(accumulator->keys));
		accumulator->sums.groups = lappend(accumulator->sums.groups, group);
		MemoryContextSwitchTo(row_memory);
	}
	return list_nth(accumulator->sums.groups, number);
}

static bool
is_same_in_any_case(const text *a, const text *b)
{
	return VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
	       pg_strncasecmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0;
}

static inline bool
is_positive(RiskAccumulator *accumulator, const Counterfactuals *person, int combination)
{
	Oid type = accumulator->combinations->model->type;
	Datum answer = person->answers[combination];

	if (person->nulls[combination])
		return false;
	if (accumulator->positive_is_given)
	{
		bool matches =
		    type == TEXTOID
		        ? is_same_in_any_case(DatumGetTextPP(answer), DatumGetTextPP(accumulator->positive))
		        : !predictions_differ(type, answer, "model", accumulator->positive, "positive");

		accumulator->saw_positive |= matches;
		return matches;
	}

	int64 label = type == TEXTOID ? -1 : prediction_label(type, answer, "model");

	accumulator->saw_other_than_0_and_1 |= (uint64) label > 1;
	return label == 1;
}

/* Sets of effects are bit masks: a bit for each axis, then one for all together. */
static inline void
add_changes(RiskAccumulator *accumulator, const Counterfactuals *person, bool was_positive,
            Effect *effects)
{
	const ValueCombinations *combinations = accumulator->combinations;
	int together = combinations->axis_count;
	uint32 outside = combinations->outside_axes[person->own];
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

static void
add_person(const Counterfactuals *person, void *context)
{
	RiskAccumulator *accumulator = context;

	if (person->is_skipped)
		return;

	GroupRisk *group =
	    accumulator->keys ? find_group(accumulator, person->row) : accumulator->sums.everyone;
	bool was_positive = is_positive(accumulator, person, person->own);

	group->people++;
	if (person->change_count > 0)
		add_changes(accumulator, person, was_positive, group->effects);
}

static void
name_positive(void *unused)
{
	errcontext("positive, read as a value of the model's type");
}

static Datum
read_positive(const char *string, Oid type)
{
	ErrorContextCallback context = {error_context_stack, name_positive, NULL};
	Oid input;
	Oid input_parameter;

	getTypeInputInfo(type, &input, &input_parameter);
	error_context_stack = &context;

	Datum value = OidInputFunctionCall(input, (char *) string, input_parameter, -1);

	error_context_stack = context.previous;
	return value;
}

static int
compare_groups(const void *first, const void *second, void *keys)
{
	const GroupRisk *a = lfirst((const ListCell *) first);
	const GroupRisk *b = lfirst((const ListCell *) second);

	return group_keys_compare(keys, a->values, b->values);
}

static void
sum_groups(const ValueCombinations *combinations, RiskSums *sums)
{
	ListCell *cell;

	foreach (cell, sums->groups)
	{
		const GroupRisk *group = lfirst(cell);

		sums->everyone->people += group->people;
		for (int i = 0; i <= combinations->axis_count; i++)
		{
			Effect *sum = &sums->everyone->effects[i];

			sum->chance += group->effects[i].chance;
			sum->affected += group->effects[i].affected;
			sum->gained += group->effects[i].gained;
			sum->lost += group->effects[i].lost;
		}
	}
}

RiskSums
risk_sums_run(ValueCombinations *combinations, List *by, const char *positive, double probability)
{
	RiskAccumulator accumulator = {
	    .combinations = combinations,
	    .sums = risk_sums_empty(combinations),
	    .memory = CurrentMemoryContext,
	    .keys = by != NIL ? group_keys_new(by) : NULL,
	    .probability = probability,
	    .positive_is_given = positive != NULL,
	    .positive = positive ? read_positive(positive, combinations->model->type) : 0};
	CounterfactualScan scan = {.handle = add_person, .context = &accumulator};
	RiskSums *sums = &accumulator.sums;
	ListCell *cell;

	for (int axis = 0; axis < combinations->axis_count; axis++)
	{
		accumulator.step[axis][0] = probability / (combinations->axes[axis]->values->count - 1);
		accumulator.step[axis][1] = probability / combinations->axes[axis]->values->count;
	}
	foreach (cell, by)
		scan.columns = lappend(scan.columns, column_as_group(lfirst(cell)));

	sums->skipped = counterfactuals_run(combinations, &scan);
	sums->has_positive = positive || !accumulator.saw_other_than_0_and_1;
	if (positive && !accumulator.saw_positive && sums->skipped < combinations->rows)
		ereport(WARNING, errmsg("model never gave the positive class \"%s\"", positive),
		        errhint("Check its spelling."));
	if (sums->groups != NIL)
		qsort_arg(sums->groups->elements, list_length(sums->groups), sizeof(ListCell),
		          compare_groups, accumulator.keys);
	sum_groups(combinations, sums);
	return *sums;
}
