/* The combinations of sensitive values that an audit tries on every person. */
#ifndef ENVYFREE_RISK_VALUE_COMBINATIONS_H
#define ENVYFREE_RISK_VALUE_COMBINATIONS_H

#include "utils/jsonb.h"

#include "risk/expression.h"
#include "risk/values.h"

/* Each attribute has two values or more, and the combinations fit an int. */
#define MAX_AXES 31

typedef struct SensitiveAttribute
{
	const SourceColumn *column;
	ValueSet *values;
	char **texts;   /* of the values */
	bool is_listed; /* in `domains`, so that its values are not the observed ones */
	/*
	 * Someone's value is NULL or not listed. One more slot, after the values, leaves it as it is.
	 */
	bool has_outsiders;
	ValueSet *unlisted; /* of a listed text column: the first few of those values */
	int axis;           /* -1 if the model does not read it: then changing it changes nothing */
	int stride;         /* between combinations that differ by one slot on this axis */
} SensitiveAttribute;

typedef struct ValueCombinations
{
	Source *source;
	const Expression *model;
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
                                               List *sensitive, JsonbContainer *domains);

/* Refuses a combinations that would test nothing, and lays out the combinations of any other. */
extern void combinations_lay_out(ValueCombinations *combinations);

static inline const uint8 *
combinations_slots(const ValueCombinations *combinations, int combination)
{
	return combinations->slots + (size_t) combination * combinations->axis_count;
}

#endif
