/*
 * Two groups' rates over several strata, as Mantel and Haenszel pool them.
 *
 * A stratum in which the groups weigh a and b gets the weight a b / (a + b) in both rates. Their
 * ratio and difference are then the Mantel-Haenszel ones. Each is the rate of a reweighted sample,
 * so its interval is that of any weighted rate, and holds however small the strata are.
 */
#ifndef ENVYFREE_CORE_GROUPS_POOLING_H
#define ENVYFREE_CORE_GROUPS_POOLING_H

#include "core/groups/parity.h"

/* Start from {}. */
typedef struct PooledPair
{
	WeightedCount own[2]; /* the rate's part, and the rest */
	WeightedCount other[2];
} PooledPair;

/* Passes over a stratum that lacks either group. */
extern void pooled_add(PooledPair *pooled, RatePair stratum);
extern RatePair pooled_rates(const PooledPair *pooled);

#endif
