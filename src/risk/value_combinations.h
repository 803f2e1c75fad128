/*
 * The combinations of sensitive values that an audit tries on every person. Each attribute that the
 * model reads is an axis, and a combination has one slot on each axis.
 */
#ifndef ENVYFREE_RISK_VALUE_COMBINATIONS_H
#define ENVYFREE_RISK_VALUE_COMBINATIONS_H

#include "risk/attribute.h"
#include "risk/expression.h"

/* Each attribute has two values or more, and the combinations fit an int. */
#define MAX_AXES 31

typedef struct ValueCombinations
{
	Source *source;
	const Expression *model;
	Reading *reading;
	int64 rows;
	int attribute_count;
	SensitiveAttribute *attributes;
	int axis_count;
	SensitiveAttribute *axes[MAX_AXES];
	int count;
	uint8 *slots;         /* for each combination, its slot on each axis */
	uint32 *outside_axes; /* for each combination, a bit for each axis that it leaves as it is */
} ValueCombinations;

/* Finds the attributes' values in one scan. `sensitive` is a List of SourceColumns. */
extern ValueCombinations *combinations_observe(Source *source, const Expression *model,
                                               List *sensitive, JsonbContainer *domains,
                                               Reading *reading);

/*
 * Refuses an audit that would test nothing, and lays out the combinations of any other. An
 * attribute with under two values is refused too, unless it is to be skipped.
 */
extern void combinations_lay_out(ValueCombinations *combinations, bool skips_single_values);

static inline const uint8 *
combinations_slots(const ValueCombinations *combinations, int combination)
{
	return combinations->slots + (size_t) combination * combinations->axis_count;
}

#endif
