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

typedef struct GroupRisk
{
	GroupValues values; /* of the `by` columns */
	int64 people;
	Effect effects[FLEXIBLE_ARRAY_MEMBER]; /* one for each axis, then one for all together */
} GroupRisk;

typedef struct RiskSums
{
	GroupRisk *everyone;
	List *groups; /* in the order of their values; NIL without `by` */
	int64 skipped;
	bool has_positive; /* whether `gained` and `lost` mean anything */
} RiskSums;

/* Nobody, as the result of an audit that was not run. */
extern RiskSums risk_sums_empty(const ValueCombinations *combinations);

/*
 * `by` is a List of SourceColumns. `positive` may be NULL. If not, the model must give it, unless
 * it gives only one class and `allows_one_class`.
 */
extern RiskSums risk_sums_run(ValueCombinations *combinations, List *by, const char *positive,
                              double probability, bool allows_one_class);

#endif
