/* The query that runs the model on every person under every combination of a grid. */
#ifndef ENVYFREE_RISK_TRIAL_QUERY_H
#define ENVYFREE_RISK_TRIAL_QUERY_H

#include "nodes/params.h"

#include "risk/grid.h"

/*
 * Its columns are the caller's, each axis's value, the prediction for the row as it is, and the
 * answers: a column for each combination, or else one array of them all.
 */
typedef struct TrialQuery
{
	const Grid *grid;
	const char *sql;
	ParamListInfo parameters;
	bool answers_in_array;
	/*
	 * Without an array, which column of the answers each combination has. Once its values are
	 * folded in, a rule often comes out the same as for an earlier combination, and then they share
	 * one.
	 */
	int *answer_of;
} TrialQuery;

/* `columns` is a List of SQL expressions, as C strings. */
extern TrialQuery *trial_query_build(const Grid *grid, List *columns);

#endif
