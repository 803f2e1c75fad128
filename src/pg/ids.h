/* A source's ids: read as bigint or text, checked for NULLs and duplicates, returned as text. */
#ifndef ENVYFREE_PG_IDS_H
#define ENVYFREE_PG_IDS_H

#include "utils/tuplesort.h"

#include "pg/source.h"

typedef struct Ids
{
	const SourceColumn *column;
	const char *sql; /* to select as the first column */
	bool are_integers;
	int64 count;
	Tuplesortstate *sort;
} Ids;

extern Ids *ids_begin(const SourceColumn *column);

/* Takes every row's id, skipped rows' too, and refuses NULL. */
extern void ids_add(Ids *ids, Datum id, bool is_null);

/* Refuses a duplicate. No more can be added after it. */
extern void ids_finish(Ids *ids);

/* Integers by value, and all else by the bytes of its text. */
extern int ids_compare(const Ids *ids, Datum a, Datum b);

extern Datum ids_copy(const Ids *ids, Datum id);
extern void ids_free(const Ids *ids, Datum copy);

/* A new copy in the current context. */
extern text *ids_to_text(const Ids *ids, Datum id);

#endif
