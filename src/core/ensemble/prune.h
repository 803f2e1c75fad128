/*
 * Pruning: the subsets of an ensemble that best trade accuracy against discrimination risk.
 *
 * A subset S votes with equal weights, and is scored over the rows by
 *
 *     errors(S)  = the rows where vote(S, predictions) != label
 *     changes(S) = the rows where vote(S, predictions) != vote(S, perturbed)
 *
 * The result is the Pareto front: the subsets that no other equals or beats in both. Where it fits
 * the budget, every subset is tried, and the front is exact. Otherwise it is a local search:
 *
 * 1. Five subsets grow greedily, each adding the member that minimises a errors + (1 - a) changes,
 *    for a from 0.01 to 0.99.
 * 2. The unexplored subset nearest to the front is explored: every drop, addition and swap of one
 *    member is scored, and the results that are not dominated are kept. This repeats.
 * 3. When none is left, it restarts from a subset of the front with a few members toggled.
 *
 * The search stops on counted work, not on time, so it gives the same result on every run.
 */
#ifndef ENVYFREE_CORE_ENSEMBLE_PRUNE_H
#define ENVYFREE_CORE_ENSEMBLE_PRUNE_H

#include "core/ensemble/front.h"

/*
 * The front of the subsets with up to `max_size` members. Of two with equal scores it has the
 * smaller.
 */
extern Front prune_search(const VoteBitsets *bitsets, int max_size);

extern SubsetScore prune_score(const VoteBitsets *bitsets, const Subset *subset);

#endif
