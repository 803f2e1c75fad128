#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "lib/stringinfo.h"

#include "core/base/work.h"
#include "pg/compat.h"
#include "pg/dictionary.h"
#include "pg/group_keys.h"
#include "pg/spelling.h"

/* A key has, for each column, one of these marks, any value, and a zero. */
#define MARK_NULL 'n'
#define MARK_TEXT 't'

struct GroupKeys
{
	MemoryContext memory;
	int columns;
	Spellings *spellings;
	Dictionary numbers;
	List *values;
	StringInfoData key;
};

char *
column_as_group(const SourceColumn *column)
{
	if (column->type == NUMERICOID)
		return psprintf("pg_catalog.trim_scale(%s)::pg_catalog.text", column->sql);
	/* Adding 0 turns -0 into 0. */
	if (column->type == FLOAT4OID || column->type == FLOAT8OID)
		return psprintf("(%s OPERATOR(pg_catalog.+) '0')::pg_catalog.text", column->sql);
	return column_as_text(column);
}

GroupKeys *
group_keys_new(List *columns)
{
	GroupKeys *keys = WORK_ALLOC(GroupKeys, 1);

	*keys = (GroupKeys){CurrentMemoryContext, list_length(columns), spellings_new(columns, NULL),
	                    dictionary_new()};
	initStringInfo(&keys->key);
	return keys;
}

static void
split_new_key(GroupKeys *keys)
{
	MemoryContext caller = MemoryContextSwitchTo(keys->memory);
	char **values = WORK_ALLOC(char *, keys->columns);
	char *next = llast(keys->numbers.words);

	for (int i = 0; i < keys->columns; i++, next += strlen(next) + 1)
		values[i] = *next == MARK_NULL ? NULL : next + 1;
	spellings_check(keys->spellings, values);
	keys->values = lappend(keys->values, values);
	MemoryContextSwitchTo(caller);
}

int
group_keys_add(GroupKeys *keys, const Datum *values, const bool *nulls)
{
	StringInfo key = &keys->key;

	key->len = 0;
	for (int i = 0; i < keys->columns; i++)
	{
		appendStringInfoCharMacro(key, nulls[i] ? MARK_NULL : MARK_TEXT);
		if (!nulls[i])
		{
			text *value = DatumGetTextPP(values[i]);

			appendBinaryStringInfoNT(key, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
		}
		appendStringInfoCharMacro(key, '\0');
	}

	int number = dictionary_add(&keys->numbers, key->data, key->len);

	if (unlikely(number == list_length(keys->values)))
		split_new_key(keys);
	return number;
}

List *
group_keys_values(const GroupKeys *keys)
{
	return keys->values;
}

int
group_keys_compare(const GroupKeys *keys, char *const *a, char *const *b)
{
	int order = 0;

	work_check_interrupts();
	for (int i = 0; i < keys->columns && order == 0; i++)
		order = a[i] && b[i] ? strcmp(a[i], b[i]) : !a[i] - !b[i];
	return order;
}
