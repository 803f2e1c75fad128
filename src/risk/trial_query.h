/* The query that runs the model on every person under every combination of a grid. */
#ifndef ENVYFREE_RISK_TRIAL_QUERY_H
#define ENVYFREE_RISK_TRIAL_QUERY_H

#include "nodes/params.h"

#include "risk/grid.h"

/*
 * Its columns are the caller's, each axis's value, the prediction for the row as it is (if
 * repeats_own), and the answers: a column for each combination, or else one array of them all.
 */
typedef struct TrialQuery
{
	const Grid *grid;
	const char *sql;
	ParamListInfo parameters;
	bool repeats_own;
	bool answers_in_array;
} TrialQuery;

/* `columns` is a List of SQL expressions, as C strings. */
extern TrialQuery *trial_query_build(const Grid *grid, List *columns);

#endif
