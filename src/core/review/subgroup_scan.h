/* Tries every subgroup, for subgroups.h, and keeps the most promising. */
#ifndef ENVYFREE_CORE_REVIEW_SUBGROUP_SCAN_H
#define ENVYFREE_CORE_REVIEW_SUBGROUP_SCAN_H

#include <stddef.h>
#include <stdint.h>

#include "core/groups/rates.h"

#define MAX_SUBGROUP_DEPTH 4

/* A column's codes are its levels, then one for a missing value, and one for a category too rare to
 * have its own. */
typedef struct CodedColumn
{
	const uint8_t *codes;
	int levels;
	bool is_ordered;
	bool has_missing;
	bool has_rare;
} CodedColumn;

typedef struct SubgroupSearch
{
	size_t rows;
	const uint8_t *is_bad;
	const WeightedCount *weights; /* NULL if each row is one person */
	const CodedColumn *columns;
	int column_count;
	int depth;
	int top;
	double min_people;
	double confidence;
} SubgroupSearch;

/* The codes from `first` to under `end`. */
typedef struct Condition
{
	int column;
	int first;
	int end;
} Condition;

typedef struct Subgroup
{
	Condition conditions[MAX_SUBGROUP_DEPTH];
	int depth;
	Rate rate;
	double confidence; /* of its own interval, so that all hold together */
	double rank;
	Range interval;
} Subgroup;

/* A bound on the search's steps, so that it can be refused in time. */
extern double subgroup_work(const SubgroupSearch *search);

static inline int
code_count(const CodedColumn *column)
{
	return column->levels + (column->has_rare ? 2 : column->has_missing);
}

/* The worst first, by `rank`. */
extern int compare_subgroups(const void *a, const void *b);

/* Returns how many it found, up to `most`. They have no interval yet. */
extern int scan_subgroups(const SubgroupSearch *search, double overall, int most, Subgroup **found);

#endif
