/* The groups of an envy audit, numbered in the order that they are met. */
#ifndef ENVYFREE_ENVY_GROUP_INDEX_H
#define ENVYFREE_ENVY_GROUP_INDEX_H

#include "nodes/pg_list.h"

/* The result has a row for each ordered pair of groups. */
#define MAX_ENVY_GROUPS 1000

typedef struct EnvyGroup
{
	int number;
	int64 people;
	char **values; /* for each column, a string or NULL */
} EnvyGroup;

typedef struct GroupIndex GroupIndex;

/* `columns` are SourceColumns. */
extern GroupIndex *group_index_new(List *columns);

/* Counts a person with these text values, and returns the number of their group. */
extern int group_index_add(GroupIndex *index, const Datum *values, const bool *nulls);

/* The EnvyGroups in the order of their values' bytes, with NULL last. */
extern List *group_index_sorted(GroupIndex *index);

#endif
