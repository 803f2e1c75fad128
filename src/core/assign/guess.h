/*
 * Guesses which pairs' envy will bind in the cheapest envy-free allocation.
 *
 * The simplex method spends most of its pivots on rows that do not bind in the end. So first a
 * primal-dual gradient method (Chambolle and Pock's, restarted from its mean) solves the program
 * roughly. Its steps are cheap, and the pairs that it gives a price are nearly the right ones.
 */
#ifndef ENVYFREE_CORE_ASSIGN_GUESS_H
#define ENVYFREE_CORE_ASSIGN_GUESS_H

#include "core/assign/assign.h"

/* Agent `envier` may envy cohort `envied`. */
typedef struct PricedPair
{
	int envier;
	int envied;
	double price;
	double price_sum; /* since the last restart */
} PricedPair;

/* An agent's utility, scaled to run from -1 to 0, and the tolerance in those units. */
typedef struct ScaledUtility
{
	double *utility;
	double tolerance;
} ScaledUtility;

/* `costs` are from assign_costs(). Returns how many pairs. It ignores bounds on shares. */
extern int guess_binding_pairs(const AssignProblem *problem, const ScaledUtility *utilities,
                               const double *costs, PricedPair **pairs);

#endif
