/* Text that behaves alike in a database of any encoding and locale. */
#ifndef ENVYFREE_PG_TEXT_H
#define ENVYFREE_PG_TEXT_H

#include "mb/pg_wchar.h"

/* For names that match whatever their letter case. */
extern char *fold_case(const char *name);

/* For hashing and ordering: the bytes as UTF-8, which may be the same ones. Updates `length`. */
static inline const char *
text_in_utf8(const char *bytes, int *length)
{
	/* SQL_ASCII has no encoding to convert from. */
	const char *utf8 =
	    GetDatabaseEncoding() == PG_SQL_ASCII ? bytes : pg_server_to_any(bytes, *length, PG_UTF8);

	if (utf8 != bytes)
		*length = (int) strlen(utf8);
	return utf8;
}

/* The database's encoding. A SQL_ASCII database mostly holds UTF-8, so there the string decides. */
extern int string_encoding(const char *string);

/* How many bytes of the string fit into `limit`, in whole characters. */
extern int clipped_length(const char *string, int limit);

/* Joins notes with a semicolon. `*note` may be NULL. */
extern void add_note(const char **note, const char *more);

#endif
