/* The query that runs the model on every person under every combination of sensitive values. */
#ifndef ENVYFREE_RISK_COUNTERFACTUAL_QUERY_H
#define ENVYFREE_RISK_COUNTERFACTUAL_QUERY_H

#include "nodes/params.h"

#include "risk/value_combinations.h"

/*
 * Its columns are the caller's, each axis's value, the prediction for the row as it is, and the
 * answers: a column for each combination, or else one array of them all.
 */
typedef struct CounterfactualQuery
{
	const ValueCombinations *combinations;
	const char *sql;
	ParamListInfo parameters;
	bool answers_in_array;
	/*
	 * Without an array, which column of the answers each combination has. Once its values are
	 * folded in, a rule often comes out the same as for an earlier combination, and then they share
	 * one.
	 */
	int *answer_of;
} CounterfactualQuery;

/* `columns` is a List of SQL expressions, as C strings. */
extern CounterfactualQuery *counterfactual_query_build(const ValueCombinations *combinations,
                                                       List *columns);

#endif
