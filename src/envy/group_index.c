#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "base/work.h"
#include "envy/group_index.h"
#include "pg/compat.h"
#include "pg/dictionary.h"

/* A key has, for each column, NULL_MARK or else VALUE_MARK, the value and a zero. */
#define VALUE_MARK 'a'
#define NULL_MARK 'z'

typedef struct KeyedGroup
{
	EnvyGroup group;
	char *key;
	int key_length;
} KeyedGroup;

struct GroupIndex
{
	MemoryContext memory;
	int columns;
	Dictionary keys;
	List *groups;
	StringInfoData key;
};

GroupIndex *
group_index_new(List *columns)
{
	GroupIndex *index = palloc0(sizeof(GroupIndex));

	index->memory = CurrentMemoryContext;
	index->columns = list_length(columns);
	index->keys = dictionary_new();
	initStringInfo(&index->key);
	return index;
}

/* For the key that the dictionary has just met. */
static void
add_group(GroupIndex *index)
{
	if (list_length(index->groups) == MAX_ENVY_GROUPS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("groups has more than %d combinations of values", MAX_ENVY_GROUPS),
		        errhint("Use fewer columns, or band a number with width_bucket()."));

	MemoryContext caller = MemoryContextSwitchTo(index->memory);
	KeyedGroup *keyed = palloc0(sizeof(KeyedGroup));
	char *next = llast(index->keys.words);

	keyed->key = next;
	keyed->key_length = index->key.len;
	keyed->group.number = list_length(index->groups);
	keyed->group.values = WORK_ALLOC(char *, index->columns);
	for (int i = 0; i < index->columns; i++)
		if (*next++ == VALUE_MARK)
		{
			keyed->group.values[i] = next;
			next += strlen(next) + 1;
		}
	index->groups = lappend(index->groups, keyed);
	MemoryContextSwitchTo(caller);
}

int
group_index_add(GroupIndex *index, const Datum *values, const bool *nulls)
{
	index->key.len = 0;
	for (int i = 0; i < index->columns; i++)
	{
		appendStringInfoCharMacro(&index->key, nulls[i] ? NULL_MARK : VALUE_MARK);
		if (nulls[i])
			continue;

		text *value = DatumGetTextPP(values[i]);

		appendBinaryStringInfoNT(&index->key, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
		appendStringInfoCharMacro(&index->key, '\0');
	}

	int number = dictionary_add(&index->keys, index->key.data, index->key.len);

	if (number == list_length(index->groups))
		add_group(index);
	((EnvyGroup *) list_nth(index->groups, number))->people++;
	return number;
}

static int
compare_groups(const ListCell *a, const ListCell *b)
{
	const KeyedGroup *first = lfirst(a);
	const KeyedGroup *second = lfirst(b);

	/* No key is the start of another. */
	return memcmp(first->key, second->key, Min(first->key_length, second->key_length));
}

List *
group_index_sorted(const GroupIndex *index)
{
	List *sorted = list_copy(index->groups);

	list_sort(sorted, compare_groups);
	return sorted;
}
