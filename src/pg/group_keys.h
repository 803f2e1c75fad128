/* Numbers the combinations of some columns' values from 0, in the order that they are met. */
#ifndef ENVYFREE_PG_GROUP_KEYS_H
#define ENVYFREE_PG_GROUP_KEYS_H

#include "pg/source.h"

typedef struct GroupKeys GroupKeys;

/* The column as text, with one spelling for each number. */
extern char *column_as_group(const SourceColumn *column);

/* For a List of SourceColumns. It keeps to the current memory context. */
extern GroupKeys *group_keys_new(List *columns);

/* Takes a text value for each column. Refuses one that is an earlier value spelt another way. */
extern int group_keys_add(GroupKeys *keys, const Datum *values, const bool *nulls);

/* For each combination so far, an array with a string or NULL for each column. */
extern List *group_keys_values(const GroupKeys *keys);

/* The order of two such arrays: by bytes, with NULL last. */
extern int group_keys_compare(const GroupKeys *keys, char *const *a, char *const *b);

#endif
