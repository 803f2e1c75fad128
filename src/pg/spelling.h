/* "Male" beside "male " is more likely one value, badly stored, than two: only the user can say. */
#ifndef ENVYFREE_PG_SPELLING_H
#define ENVYFREE_PG_SPELLING_H

#include "nodes/pg_list.h"

typedef struct Spellings Spellings;

/* A copy without letter case or outer white space. */
extern char *fold_spelling(const char *value);

/* For a List of SourceColumns. `way_apart` is an argument that keeps such values apart, or NULL. */
extern Spellings *spellings_new(List *columns, const char *way_apart);

/* Takes a lasting string or NULL for each column, and refuses a second spelling of a value. */
extern void spellings_check(Spellings *spellings, char *const *values);

#endif
