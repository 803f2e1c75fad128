#include "postgres.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "base/work.h"
#include "envy/group_index.h"
#include "pg/compat.h"

/* A key has, for each column, NULL_MARK or else VALUE_MARK, the value and a zero. */
#define VALUE_MARK 'a'
#define NULL_MARK 'z'

typedef struct GroupKey
{
	char *bytes;
	int length;
} GroupKey;

typedef struct KeyedGroup
{
	EnvyGroup group;
	GroupKey key;
} KeyedGroup;

typedef struct GroupSlot
{
	GroupKey key;
	KeyedGroup *group;
	char status;
} GroupSlot;

static inline int
compare_keys(GroupKey a, GroupKey b)
{
	int order = memcmp(a.bytes, b.bytes, Min(a.length, b.length));

	return order != 0 ? order : a.length - b.length;
}

#define SH_PREFIX group_slots
#define SH_ELEMENT_TYPE GroupSlot
#define SH_KEY_TYPE GroupKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).bytes, (key).length)
#define SH_EQUAL(table, a, b) (compare_keys(a, b) == 0)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct GroupIndex
{
	MemoryContext memory;
	int columns;
	group_slots_hash *slots;
	List *groups;
	StringInfoData key;
};

GroupIndex *
group_index_new(List *columns)
{
	GroupIndex *index = palloc0(sizeof(GroupIndex));

	index->memory = CurrentMemoryContext;
	index->columns = list_length(columns);
	index->slots = group_slots_create(CurrentMemoryContext, 64, NULL);
	initStringInfo(&index->key);
	return index;
}

static KeyedGroup *
new_group(GroupIndex *index, GroupKey key)
{
	if (list_length(index->groups) == MAX_ENVY_GROUPS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("groups has more than %d combinations of values", MAX_ENVY_GROUPS),
		        errhint("Use fewer columns, or band a number with width_bucket()."));

	MemoryContext caller = MemoryContextSwitchTo(index->memory);
	KeyedGroup *keyed = palloc0(sizeof(KeyedGroup));
	char *next = memcpy(work_alloc(key.length, 1), key.bytes, key.length);

	keyed->key = (GroupKey){next, key.length};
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
	return keyed;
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

	GroupKey key = {index->key.data, index->key.len};
	bool found;
	GroupSlot *slot = group_slots_insert(index->slots, key, &found);

	if (!found)
	{
		slot->group = new_group(index, key);
		slot->key = slot->group->key;
	}
	slot->group->group.people++;
	return slot->group->group.number;
}

static int
compare_groups(const ListCell *a, const ListCell *b)
{
	return compare_keys(((KeyedGroup *) lfirst(a))->key, ((KeyedGroup *) lfirst(b))->key);
}

List *
group_index_sorted(const GroupIndex *index)
{
	List *sorted = list_copy(index->groups);

	list_sort(sorted, compare_groups);
	return sorted;
}
