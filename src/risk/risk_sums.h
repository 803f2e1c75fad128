/* Adds up people's counterfactuals: by group, and by attribute or for all of them together. */
#ifndef ENVYFREE_RISK_RISK_SUMS_H
#define ENVYFREE_RISK_RISK_SUMS_H

#include "reading/grouping.h"
#include "risk/value_combinations.h"

typedef struct Effect
{
	double chance;  /* of a change, summed over people */
	int64 affected; /* people whom any of the changes moves */
	int64 gained;
	int64 lost;
} Effect;

/* Shows whether people all got one answer. */
typedef struct Answers
{
	int64 lowest; /* as labels, or for text as hashes */
	int64 highest;
	int64 unusual; /* people whose answer changes, or is not the first person's */
} Answers;

typedef struct GroupRisk
{
	GroupValues values; /* of the `by` columns */
	int64 people;
	int64 skipped;
	Answers answers;
	Effect effects[FLEXIBLE_ARRAY_MEMBER]; /* one for each axis, then one for all together */
} GroupRisk;

typedef struct RiskSums
{
	GroupRisk *everyone;
	List *groups;      /* in the order of their values; NIL without `by` */
	bool has_positive; /* whether `gained` and `lost` mean anything */
} RiskSums;

/* The sum of some groups. */
extern GroupRisk *risk_sums_total(const ValueCombinations *combinations, List *groups);

/*
 * `by` is a List of SourceColumns. `positive` may be NULL. If not, the model must give it, unless
 * it gives only one class and `allows_one_class`.
 */
extern RiskSums risk_sums_run(ValueCombinations *combinations, List *by, const char *positive,
                              double probability, bool allows_one_class);

#endif
