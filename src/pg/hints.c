#include "postgres.h"

#include <limits.h>

#include "lib/stringinfo.h"
#include "utils/varlena.h"

#include "pg/hints.h"
#include "pg/text.h"

#define MAX_LISTED_NAMES 20
#define MAX_NAME_BYTES 100

/* A slip of the hand changes at most one letter in this many. */
#define LETTERS_PER_EDIT 3

/* A shorter start or end of a name says too little about which is meant. */
#define MIN_PART_LENGTH 4

char *
quoted_name(const char *name)
{
	int length = clipped_length(name, MAX_NAME_BYTES);

	return psprintf("\"%.*s%s\"", length, name, name[length] ? "..." : "");
}

char *
quoted_names(const char *const *names)
{
	StringInfoData text;
	int i = 0;

	initStringInfo(&text);
	for (; names[i] && i < MAX_LISTED_NAMES; i++)
		appendStringInfo(&text, "%s%s",
		                 i == 0         ? ""
		                 : names[i + 1] ? ", "
		                                : " and ",
		                 quoted_name(names[i]));
	if (names[i])
		appendStringInfoString(&text, " and more");
	return text.data;
}

/* The edits from one folded name to the other, or INT_MAX if they are not close. */
static int
edits_if_close(const char *name, const char *known)
{
	int length = clipped_length(name, NAMEDATALEN);
	int known_length = clipped_length(known, NAMEDATALEN);
	int edits = varstr_levenshtein(name, length, known, known_length, 1, 1, 1, true);
	bool is_part = Min(length, known_length) >= MIN_PART_LENGTH &&
	               (strstr(known, name) || strstr(name, known));

	return is_part || edits <= Max(length, known_length) / LETTERS_PER_EDIT ? edits : INT_MAX;
}

int
errhint_known_names(const char *name, const char *const *known)
{
	const char *folded = fold_case(name);
	const char *nearest = NULL;
	int fewest = INT_MAX;

	for (const char *const *candidate = known; *candidate; candidate++)
	{
		int edits = edits_if_close(folded, fold_case(*candidate));

		if (edits < fewest)
		{
			fewest = edits;
			nearest = *candidate;
		}
	}
	return nearest ? errhint("Perhaps you meant \"%s\".", nearest)
	               : errhint("The known ones are %s.", quoted_names(known));
}
