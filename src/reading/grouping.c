#include "postgres.h"

#include "access/htup_details.h"

#include "core/base/work.h"
#include "pg/json.h"
#include "pg/scratch.h"
#include "reading/grouping.h"

Grouping *
grouping_new(Reading *reading, List *columns)
{
	Grouping *grouping = WORK_ALLOC(Grouping, 1);

	*grouping = (Grouping){list_length(columns), WORK_ALLOC(Categories *, list_length(columns)),
	                       dictionary_new()};
	for (int i = 0; i < grouping->width; i++)
		grouping->columns[i] =
		    categories_new(reading, list_nth(columns, i), READ_AS_GROUPS, PG_INT32_MAX);
	return grouping;
}

int
grouping_add(Grouping *grouping, const Datum *values, const bool *nulls, int64 rows)
{
	/* The values are columns of one row. */
	const Category *group[MaxTupleAttributeNumber];

	for (int i = 0; i < grouping->width; i++)
		group[i] = categories_add(grouping->columns[i], values[i], nulls[i], rows)->category;
	return dictionary_add(&grouping->combinations, (const char *) group,
	                      grouping->width * (int) sizeof(Category *));
}

void
grouping_finish(Grouping *grouping)
{
	ListCell *cell;

	for (int i = 0; i < grouping->width; i++)
		categories_finish(grouping->columns[i]);
	foreach (cell, grouping->combinations.words)
	{
		const Category **group = lfirst(cell);

		work_check_interrupts();
		for (int i = 0; i < grouping->width; i++)
			group[i] = category_merged(group[i]);
	}
}

int
group_compare(GroupValues a, GroupValues b, int width)
{
	for (int i = 0; i < width; i++)
		if (a[i] != b[i])
			return a[i] && b[i] ? a[i]->position - b[i]->position : !a[i] - !b[i];
	return 0;
}

/* A stable counting sort, since the categories have their positions already. */
static void
sort_by_column(const Grouping *grouping, int column, int *order)
{
	int count = grouping_count(grouping);
	int unknown = list_length(grouping->columns[column]->sorted);
	int *positions = WORK_ALLOC(int, count);
	int *next = WORK_ALLOC(int, unknown + 2);
	int *before = memcpy(WORK_ALLOC(int, count), order, count * sizeof(int));

	for (int i = 0; i < count; i++)
	{
		const Category *category = grouping_group(grouping, i)[column];

		work_check_interrupts();
		positions[i] = category ? category->position : unknown;
		next[positions[i] + 1]++;
	}
	for (int i = 0; i < unknown; i++)
		next[i + 1] += next[i];
	for (int i = 0; i < count; i++)
		order[next[positions[before[i]]]++] = before[i];
	work_free(before);
	work_free(next);
	work_free(positions);
}

int *
grouping_order(const Grouping *grouping, int leading, int first, int width)
{
	int *order = WORK_ALLOC(int, grouping_count(grouping));

	for (int i = 0; i < grouping_count(grouping); i++)
		order[i] = i;
	for (int i = leading + width - 1; i >= 0; i--)
		sort_by_column(grouping, i < leading ? i : first + i - leading, order);
	return order;
}

List *
grouping_sorted(const Grouping *grouping, int **positions)
{
	int count = grouping_count(grouping);
	int *order = grouping_order(grouping, grouping->width, 0, 0);
	List *groups = NIL;

	*positions = WORK_ALLOC(int, count);
	for (int i = 0; i < count; i++)
	{
		GroupValues group = grouping_group(grouping, order[i]);

		work_check_interrupts();
		if (i == 0 || group_compare(llast(groups), group, grouping->width) != 0)
			groups = lappend(groups, (void *) group);
		(*positions)[order[i]] = list_length(groups) - 1;
	}
	work_free(order);
	return groups;
}

bool
group_is_known(GroupValues group, int width)
{
	for (int i = 0; i < width; i++)
		if (!group[i])
			return false;
	return true;
}

char *
group_name(GroupValues group, int width)
{
	char *name = "";

	for (int i = 0; i < width; i++)
		name = psprintf("%s%s%s", name, i > 0 ? " / " : "", category_name(group[i]));
	return name;
}

/* Building a jsonb leaves a kilobyte behind, and groups can be many. */
Jsonb *
group_subject(GroupValues group, List *columns)
{
	MemoryContext caller = begin_scratch();
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	for (int i = 0; i < list_length(columns); i++)
		json_add_text(&json, ((SourceColumn *) list_nth(columns, i))->name,
		              category_name(group[i]));
	json_close_object(&json);

	Jsonb *built = json_finish(&json);

	return end_scratch(caller, built, VARSIZE(built));
}
