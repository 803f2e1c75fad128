/*
 * Looks for a kind of person to whom an outcome was hardly ever shown. What a model predicts for
 * them is then a guess. A small tree learns who was shown it, and each leaf is one kind of person.
 */
#ifndef ENVYFREE_CORE_BOOST_OVERLAP_H
#define ENVYFREE_CORE_BOOST_OVERLAP_H

#include "core/boost/grow.h"

#define OVERLAP_LEAVES 12

typedef struct Blindspot
{
	int people; /* of that kind, among those looked at; 0 if there is none */
	int shown;
	int looked_at;
	int depth;
	TreeNode splits[OVERLAP_LEAVES]; /* that lead to them, the last first */
	bool went_left[OVERLAP_LEAVES];
} Blindspot;

/* `targets` are by row, and NaN where the outcome was not shown. The rows are in random order. */
extern Blindspot find_blindspot(const BinnedRows *rows, const double *targets);

#endif
