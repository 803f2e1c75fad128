/*
 * A person's counterfactuals: the model's answers under every combination of sensitive values, and
 * those among them that change the decision.
 */
#ifndef ENVYFREE_RISK_COUNTERFACTUALS_H
#define ENVYFREE_RISK_COUNTERFACTUALS_H

#include "executor/tuptable.h"

#include "reading/prediction.h"
#include "risk/value_combinations.h"

typedef struct Counterfactuals
{
	TupleTableSlot *row; /* starts with the caller's columns */
	bool is_skipped;     /* every answer is NULL */
	int own;             /* the combination that is the row as it is */
	Datum *answers;      /* one for each combination, of the model's type */
	Decision *decisions; /* the same, to compare */
	bool *nulls;         /* also for an unknown answer */
	uint32 outside_axes; /* on which their own value is none of those that are tried */
	int change_count;
	int *changes; /* the combinations whose answer is not that of `own`, in order */
} Counterfactuals;

/* Like a RowHandler, it can only accumulate. */
typedef void (*CounterfactualHandler)(const Counterfactuals *person, void *context);

typedef struct CounterfactualScan
{
	List *columns; /* SQL expressions, as C strings */
	bool first_column_is_id;
	CounterfactualHandler handle;
	void *context;
} CounterfactualScan;

/* Refuses a model that reads none of the sensitive SourceColumns. */
extern void counterfactuals_check_model(const Expression *model, List *sensitive);

/* Returns how many people were skipped, and sets `combinations->rows` to those of this scan. */
extern int64 counterfactuals_run(ValueCombinations *combinations, const CounterfactualScan *scan);

/* Refuses an audit in which everyone was skipped. */
extern void counterfactuals_check_answered(const ValueCombinations *combinations, int64 skipped);

/* A bit for each axis on which a combination differs from the person's own. */
static inline uint32
changed_axes(const ValueCombinations *combinations, const Counterfactuals *person, int combination)
{
	const uint8 *own = combinations_slots(combinations, person->own);
	const uint8 *slots = combinations_slots(combinations, combination);
	uint32 axes = 0;

	for (int axis = 0; axis < combinations->axis_count; axis++)
		axes |= (uint32) (slots[axis] != own[axis]) << axis;
	return axes;
}

#endif
