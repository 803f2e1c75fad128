/* Subsets of members, and Pareto fronts of them in errors and changes. */
#ifndef ENVYFREE_CORE_ENSEMBLE_FRONT_H
#define ENVYFREE_CORE_ENSEMBLE_FRONT_H

#include "core/base/limits.h"
#include "core/ensemble/vote_bitsets.h"

typedef struct Subset
{
	int size;
	uint64_t members[(MAX_MEMBERS + 63) / 64];
} Subset;

typedef struct FrontPoint
{
	SubsetScore score;
	bool is_explored;
	Subset subset;
} FrontPoint;

typedef struct Front
{
	int count;
	int capacity;
	FrontPoint *points;
} Front;

static inline bool
subset_has(const Subset *subset, int member)
{
	return subset->members[member / 64] >> member % 64 & 1;
}

static inline void
subset_toggle(Subset *subset, int member)
{
	subset->size += subset_has(subset, member) ? -1 : 1;
	subset->members[member / 64] ^= UINT64_C(1) << member % 64;
}

/* Lists its members, then all the others. */
extern void subset_list(const Subset *subset, int members, int *list);

/* Whether no point is at least as good in both errors and changes. */
extern bool front_admits(const Front *front, SubsetScore score);

/* Adds a point that it admits, in the order of errors, and drops those that this one beats. */
extern void front_add(Front *front, SubsetScore score, const Subset *subset);

/* By how many rows, in both errors and changes, the front beats a score at most. */
extern int64_t front_lead(const Front *front, SubsetScore score);

#endif
