#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "core/base/work.h"
#include "pg/arguments.h"
#include "pg/hints.h"
#include "reading/reading.h"

/* A sentence about one column. */
typedef struct ColumnNote
{
	const char *column;
	int64 count;
	const char *sentence;
} ColumnNote;

struct ColumnNotes
{
	MemoryContext memory;
	List *unknown;
	List *merged;
};

UnknownWords
argument_unknown(FunctionCallInfo fcinfo, int position)
{
	if (!argument_is_given(fcinfo, position))
		return (UnknownWords){};

	List *words = NIL;
	Datum *elements;
	bool *nulls;
	int count;

	deconstruct_array(PG_GETARG_ARRAYTYPE_P(position), TEXTOID, -1, false, TYPALIGN_INT, &elements,
	                  &nulls, &count);

	/* In '{n/a,null}' the second word arrives as a NULL. */
	for (int i = 0; i < count; i++)
		words = lappend(words, nulls[i] ? "null" : TextDatumGetCString(elements[i]));
	return unknown_words_of(words);
}

Reading *
reading_begin(FunctionCallInfo fcinfo, int unknown)
{
	Reading *reading = WORK_ALLOC(Reading, 1);

	*reading = (Reading){argument_unknown(fcinfo, unknown), extension_schema(fcinfo),
	                     WORK_ALLOC(struct ColumnNotes, 1)};
	reading->notes->memory = CurrentMemoryContext;
	return reading;
}

char *
reading_unknown_sql(const Reading *reading)
{
	List *words = reading->unknown.words;
	StringInfoData sql;

	if (!reading->unknown.is_given)
		return "NULL::pg_catalog.text[]";
	initStringInfo(&sql);
	for (int i = 0; i < list_length(words); i++)
		appendStringInfo(&sql, "%s%s", i > 0 ? ", " : "", quote_literal_cstr(list_nth(words, i)));
	return psprintf("ARRAY[%s]::pg_catalog.text[]", sql.data);
}

const SourceColumn *
reading_numbers(const Reading *reading, const SourceColumn *column, const char *expected)
{
	if (!type_is_number(column->type) && !type_is_string(column->type))
		reject_column_type(column, expected);
	if (type_is_number(column->type) && !reading->unknown.has_numbers)
		return column;

	SourceColumn *parsed = WORK_ALLOC(SourceColumn, 1);
	const char *name = psprintf("%s column \"%s\"", column->argument, column->name);

	*parsed = *column;
	parsed->type = FLOAT8OID;
	parsed->sql =
	    psprintf("%s.envyfree_number(%s, %s, %s::pg_catalog.text)", reading->schema,
	             column_as_text(column), reading_unknown_sql(reading), quote_literal_cstr(name));
	return parsed;
}

static void
keep_note(const Reading *reading, List **notes, ColumnNote note)
{
	ListCell *cell;

	foreach (cell, *notes)
		if (strcmp(((ColumnNote *) lfirst(cell))->column, note.column) == 0)
			return;

	MemoryContext caller = MemoryContextSwitchTo(reading->notes->memory);
	ColumnNote *kept = WORK_ALLOC(ColumnNote, 1);

	*kept = (ColumnNote){pstrdup(note.column), note.count, pstrdup(note.sentence)};
	*notes = lappend(*notes, kept);
	MemoryContextSwitchTo(caller);
}

void
reading_note_unknown(Reading *reading, const char *column, int64 rows, const char *example)
{
	if (rows == 0)
		return;

	const char *sentence = psprintf("Column \"%s\" has %lld%s.", column, (long long) rows,
	                                example ? psprintf(", such as %s", quoted_name(example)) : "");

	keep_note(reading, &reading->notes->unknown, (ColumnNote){column, rows, sentence});
}

void
reading_note_merged(Reading *reading, const char *column, int spellings, const char *example,
                    const char *shown_as)
{
	const char *sentence = psprintf(
	    "In column \"%s\", %s counts as %s%s.", column, quoted_name(example), quoted_name(shown_as),
	    spellings > 1 ? psprintf(", and %d more likewise", spellings - 1) : "");

	keep_note(reading, &reading->notes->merged, (ColumnNote){column, spellings, sentence});
}

/* Joins the sentences, and adds up the counts. */
static char *
join_notes(List *notes, long long *count)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	*count = 0;
	foreach (cell, notes)
	{
		const ColumnNote *note = lfirst(cell);

		appendStringInfo(&text, "%s%s", text.len > 0 ? " " : "", note->sentence);
		*count += note->count;
	}
	return text.data;
}

void
reading_notify(const Reading *reading)
{
	long long count;
	const char *detail = join_notes(reading->notes->merged, &count);

	if (count > 0)
		ereport(NOTICE,
		        errmsg_plural("merged %lld other spelling of a value",
		                      "merged %lld other spellings of values", count, count),
		        errdetail_internal("%s", detail));
	detail = join_notes(reading->notes->unknown, &count);
	if (count > 0)
		ereport(NOTICE,
		        errmsg_plural("read %lld value as unknown, like NULL",
		                      "read %lld values as unknown, like NULL", count, count),
		        errdetail_internal("%s", detail));
}
