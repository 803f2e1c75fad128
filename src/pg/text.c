#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/string.h"
#include "utils/formatting.h"

#include "pg/text.h"

static char *
lower(const char *string)
{
	return str_tolower(string, strlen(string), DEFAULT_COLLATION_OID);
}

/* Turkish lowers I to a dotless i. Counting that as i lets ID match id, and still itself. */
char *
fold_case(const char *name)
{
	if (pg_is_ascii(name))
		return asc_tolower(name, strlen(name));

	char *folded = lower(name);

	if (pg_is_ascii(folded))
		return folded;

	char *dotless = lower("I");
	size_t width = strlen(dotless);
	char *to = folded;

	for (const char *from = folded; *from;)
		if (strncmp(from, dotless, width) == 0)
		{
			*to++ = 'i';
			from += width;
		}
		else
			*to++ = *from++;
	*to = '\0';
	pfree(dotless);
	return folded;
}

int
string_encoding(const char *string)
{
	if (GetDatabaseEncoding() == PG_SQL_ASCII &&
	    pg_verify_mbstr(PG_UTF8, string, (int) strlen(string), true))
		return PG_UTF8;
	return GetDatabaseEncoding();
}

int
clipped_length(const char *string, int limit)
{
	return pg_encoding_mbcliplen(string_encoding(string), string, (int) strlen(string), limit);
}

void
add_note(const char **note, const char *more)
{
	*note = *note ? psprintf("%s; %s", *note, more) : more;
}
