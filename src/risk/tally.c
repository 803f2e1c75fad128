#include "postgres.h"

#include "utils/lsyscache.h"

#include "base/work.h"
#include "pg/group_keys.h"
#include "risk/prediction.h"
#include "risk/tally.h"
#include "risk/trials.h"

typedef struct Tallying
{
	const Grid *grid;
	Tally tally;
	MemoryContext memory;
	GroupKeys *keys; /* NULL without `by` */
	double probability;
	/* The chance of each other value, on each axis, for those inside [0] and outside [1] it. */
	double step[MAX_AXES][2];
	bool positive_is_given;
	Datum positive;
	bool saw_positive;
	bool saw_other_than_0_and_1;
} Tallying;

static size_t
group_size(const Grid *grid)
{
	return offsetof(TallyGroup, effects) + (grid->axis_count + 1) * sizeof(Effect);
}

Tally
tally_empty(const Grid *grid)
{
	return (Tally){.everyone = work_alloc(1, group_size(grid))};
}

static TallyGroup *
find_group(Tallying *tallying, const TupleTableSlot *row)
{
	int number = group_keys_add(tallying->keys, row->tts_values, row->tts_isnull);

	if (unlikely(number == list_length(tallying->tally.groups)))
	{
		MemoryContext row_memory = MemoryContextSwitchTo(tallying->memory);
		TallyGroup *group = work_alloc(1, group_size(tallying->grid));

		group->values = llast(group_keys_values(tallying->keys));
		tallying->tally.groups = lappend(tallying->tally.groups, group);
		MemoryContextSwitchTo(row_memory);
	}
	return list_nth(tallying->tally.groups, number);
}

static bool
is_same_in_any_case(const text *a, const text *b)
{
	return VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
	       pg_strncasecmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0;
}

static inline bool
is_positive(Tallying *tallying, const Trial *trial, int combination)
{
	Oid type = tallying->grid->model->type;
	Datum answer = trial->answers[combination];

	if (trial->nulls[combination])
		return false;
	if (tallying->positive_is_given)
	{
		bool matches =
		    type == TEXTOID
		        ? is_same_in_any_case(DatumGetTextPP(answer), DatumGetTextPP(tallying->positive))
		        : !predictions_differ(type, answer, "model", tallying->positive, "positive");

		tallying->saw_positive |= matches;
		return matches;
	}

	int64 label = type == TEXTOID ? -1 : prediction_label(type, answer, "model");

	tallying->saw_other_than_0_and_1 |= (uint64) label > 1;
	return label == 1;
}

/* Sets of effects are bit masks: a bit for each axis, then one for all together. */
static inline void
add_changes(Tallying *tallying, const Trial *trial, bool was_positive, Effect *effects)
{
	const Grid *grid = tallying->grid;
	int together = grid->axis_count;
	uint32 outside = grid->outside_axes[trial->own];
	uint32 affected = 0;
	uint32 made_positive = 0;

	for (int i = 0; i < trial->change_count; i++)
	{
		uint32 axes = trial_changed_axes(grid, trial, trial->changes[i]);
		uint32 alone = (axes & (axes - 1)) == 0 ? axes : 0;
		uint32 moved = alone | 1U << together;
		double chance = 1;

		for (int axis = 0; axis < together; axis++)
		{
			double step = tallying->step[axis][outside >> axis & 1];
			double chances[2] = {1 - tallying->probability, step};

			chance *= chances[axes >> axis & 1];
			effects[axis].chance += step * (alone >> axis & 1);
		}
		effects[together].chance += chance;
		affected |= moved;
		made_positive |= moved * is_positive(tallying, trial, trial->changes[i]);
	}
	for (int i = 0; i <= together; i++)
	{
		effects[i].affected += affected >> i & 1;
		effects[i].gained += made_positive >> i & 1;
		effects[i].lost += affected >> i & was_positive;
	}
}

static void
add_trial(const Trial *trial, void *context)
{
	Tallying *tallying = context;

	if (trial->is_skipped)
		return;

	TallyGroup *group =
	    tallying->keys ? find_group(tallying, trial->row) : tallying->tally.everyone;
	bool was_positive = is_positive(tallying, trial, trial->own);

	group->people++;
	if (trial->change_count > 0)
		add_changes(tallying, trial, was_positive, group->effects);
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
	const TallyGroup *a = lfirst((const ListCell *) first);
	const TallyGroup *b = lfirst((const ListCell *) second);

	return group_keys_compare(keys, a->values, b->values);
}

static void
sum_groups(const Grid *grid, Tally *tally)
{
	ListCell *cell;

	foreach (cell, tally->groups)
	{
		const TallyGroup *group = lfirst(cell);

		tally->everyone->people += group->people;
		for (int i = 0; i <= grid->axis_count; i++)
		{
			Effect *sum = &tally->everyone->effects[i];

			sum->chance += group->effects[i].chance;
			sum->affected += group->effects[i].affected;
			sum->gained += group->effects[i].gained;
			sum->lost += group->effects[i].lost;
		}
	}
}

Tally
tally_run(Grid *grid, List *by, const char *positive, double probability)
{
	Tallying tallying = {.grid = grid,
	                     .tally = tally_empty(grid),
	                     .memory = CurrentMemoryContext,
	                     .keys = by != NIL ? group_keys_new(by) : NULL,
	                     .probability = probability,
	                     .positive_is_given = positive != NULL,
	                     .positive = positive ? read_positive(positive, grid->model->type) : 0};
	TrialScan scan = {.handle = add_trial, .context = &tallying};
	Tally *tally = &tallying.tally;
	ListCell *cell;

	for (int axis = 0; axis < grid->axis_count; axis++)
	{
		tallying.step[axis][0] = probability / (grid->axes[axis]->values->count - 1);
		tallying.step[axis][1] = probability / grid->axes[axis]->values->count;
	}
	foreach (cell, by)
		scan.columns = lappend(scan.columns, column_as_group(lfirst(cell)));

	tally->skipped = trials_run(grid, &scan);
	tally->has_positive = positive || !tallying.saw_other_than_0_and_1;
	if (positive && !tallying.saw_positive && tally->skipped < grid->rows)
		ereport(WARNING, errmsg("model never gave the positive class \"%s\"", positive),
		        errhint("Check its spelling."));
	if (tally->groups != NIL)
		qsort_arg(tally->groups->elements, list_length(tally->groups), sizeof(ListCell),
		          compare_groups, tallying.keys);
	sum_groups(grid, tally);
	return *tally;
}
