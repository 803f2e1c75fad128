/* The combinations of several columns' categories that rows have: the groups of an audit. */
#ifndef ENVYFREE_READING_GROUPING_H
#define ENVYFREE_READING_GROUPING_H

#include "utils/jsonb.h"
#include "utils/timestamp.h"

#include "pg/dictionary.h"
#include "reading/categories.h"

/* A group is an array with a category for each column, or NULL where that is unknown. */
typedef const Category *const *GroupValues;

/* The start of a period that is not known. */
#define NO_PERIOD DT_NOBEGIN

/* For a category of a column of timestamps. */
static inline Timestamp
period_start(const Category *category)
{
	return category ? DatumGetTimestamp(category->spellings->value) : NO_PERIOD;
}

typedef struct Grouping
{
	int width;
	Categories **columns;
	Dictionary combinations; /* the bytes of each are a GroupValues */
} Grouping;

/* For a List of SourceColumns. It keeps to the current memory context. */
extern Grouping *grouping_new(Reading *reading, List *columns);

/*
 * Counts rows with a value for each column, and returns the number of their combination. Numbers
 * run from 0 in the order of arrival. Two combinations may yet turn out to be one group.
 */
extern int grouping_add(Grouping *grouping, const Datum *values, const bool *nulls, int64 rows);

/* Call it after the last row, and before the functions below. */
extern void grouping_finish(Grouping *grouping);

static inline int
grouping_count(const Grouping *grouping)
{
	return list_length(grouping->combinations.words);
}

static inline GroupValues
grouping_group(const Grouping *grouping, int combination)
{
	return list_nth(grouping->combinations.words, combination);
}

/* The combinations' numbers, by the `leading` columns and then by `width` more from `first`. */
extern int *grouping_order(const Grouping *grouping, int leading, int first, int width);

/* The distinct GroupValues in order. `positions` gets an array with that of each combination. */
extern List *grouping_sorted(const Grouping *grouping, int **positions);

/* By each column's order in turn, with unknown last. */
extern int group_compare(GroupValues a, GroupValues b, int width);

extern bool group_is_known(GroupValues group, int width);

/* "Asian / female", for a group that is known. */
extern char *group_name(GroupValues group, int width);

/* A group as {"race": "Asian"}, with null for unknown. `columns` is a List of SourceColumns. */
extern Jsonb *group_subject(GroupValues group, List *columns);

#endif
