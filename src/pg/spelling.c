#include "postgres.h"

#include "core/base/work.h"
#include "pg/dictionary.h"
#include "pg/source.h"
#include "pg/spelling.h"
#include "pg/text.h"

#define WHITE_SPACE " \t\r\n"

typedef struct ColumnSpellings
{
	Dictionary folded;
	List *first_met; /* for each folded value */
} ColumnSpellings;

struct Spellings
{
	List *columns;
	const char *way_apart;
	ColumnSpellings of[FLEXIBLE_ARRAY_MEMBER];
};

char *
fold_spelling(const char *value)
{
	char *trimmed = pstrdup(value + strspn(value, WHITE_SPACE));
	size_t length = strlen(trimmed);

	while (length > 0 && strchr(WHITE_SPACE, trimmed[length - 1]))
		trimmed[--length] = '\0';

	char *folded = fold_case(trimmed);

	pfree(trimmed);
	return folded;
}

Spellings *
spellings_new(List *columns, const char *way_apart)
{
	Spellings *spellings =
	    work_alloc(1, sizeof(Spellings) + list_length(columns) * sizeof(ColumnSpellings));

	spellings->columns = columns;
	spellings->way_apart = way_apart;
	for (int i = 0; i < list_length(columns); i++)
		spellings->of[i].folded = dictionary_new();
	return spellings;
}

static void
reject_spellings(const SourceColumn *column, const char *a, const char *b, const char *way_apart)
{
	bool in_order = strcmp(a, b) < 0;

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("%s column \"%s\" has values that differ only in case or spaces",
	               column->argument, column->name),
	        errdetail("It has \"%s\" and \"%s\".", in_order ? a : b, in_order ? b : a),
	        errhint("Pass a SELECT that applies lower() and trim(), or %s to keep them apart.",
	                way_apart ? way_apart : "one that renames a value"));
}

void
spellings_check(Spellings *spellings, char *const *values)
{
	work_check_interrupts();
	for (int i = 0; i < list_length(spellings->columns); i++)
	{
		if (!values[i])
			continue;

		ColumnSpellings *column = &spellings->of[i];
		char *folded = fold_spelling(values[i]);
		int number = dictionary_add(&column->folded, folded, (int) strlen(folded));

		pfree(folded);
		if (number == list_length(column->first_met))
			column->first_met = lappend(column->first_met, values[i]);
		else if (strcmp(values[i], list_nth(column->first_met, number)) != 0)
			reject_spellings(list_nth(spellings->columns, i), values[i],
			                 list_nth(column->first_met, number), spellings->way_apart);
	}
}
