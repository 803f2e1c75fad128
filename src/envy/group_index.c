#include "postgres.h"

#include "envy/group_index.h"
#include "pg/group_keys.h"

struct GroupIndex
{
	GroupKeys *keys;
	EnvyGroup groups[MAX_ENVY_GROUPS];
};

GroupIndex *
group_index_new(List *columns)
{
	GroupIndex *index = palloc0(sizeof(GroupIndex));

	index->keys = group_keys_new(columns);
	return index;
}

int
group_index_add(GroupIndex *index, const Datum *values, const bool *nulls)
{
	int number = group_keys_add(index->keys, values, nulls);

	if (number == MAX_ENVY_GROUPS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("groups has more than %d combinations of values", MAX_ENVY_GROUPS),
		        errhint("Use fewer columns, or band a number with width_bucket()."));
	if (index->groups[number].people == 0)
		index->groups[number] = (EnvyGroup){number, 0, llast(group_keys_values(index->keys))};
	index->groups[number].people++;
	return number;
}

static int
compare_groups(const void *a, const void *b, void *keys)
{
	const EnvyGroup *first = lfirst((const ListCell *) a);
	const EnvyGroup *second = lfirst((const ListCell *) b);

	return group_keys_compare(keys, first->values, second->values);
}

List *
group_index_sorted(GroupIndex *index)
{
	List *sorted = NIL;

	for (int i = 0; i < list_length(group_keys_values(index->keys)); i++)
		sorted = lappend(sorted, &index->groups[i]);
	if (sorted != NIL)
		qsort_arg(sorted->elements, list_length(sorted), sizeof(ListCell), compare_groups,
		          index->keys);
	return sorted;
}
