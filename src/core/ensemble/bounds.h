/*
 * A weighted vote's discrimination risk, and upper bounds on it.
 *
 * For one person, let c be the weight of the members whose prediction changes, and m the winner's
 * lead over the next class. The vote can change only if 2c >= m, that is if x = min(c / m, 1/2)
 * reaches 1/2. So the risk is at most
 *
 *     2 E[x]   (Markov),   4 E[x^2],   and   Var x / (Var x + (1/2 - E[x])^2)   (Cantelli)
 *
 * The classic bounds put c in place of x, which is right only for a unanimous vote.
 */
#ifndef ENVYFREE_CORE_ENSEMBLE_BOUNDS_H
#define ENVYFREE_CORE_ENSEMBLE_BOUNDS_H

#include <stdint.h>

typedef struct Moments
{
	double sum;
	double squares;
	double deviations; /* squared, from the mean: a variance from `squares` would cancel */
} Moments;

typedef struct VoteTotals
{
	int64_t people;
	int64_t changed;
	double margins;
	Moments changing;     /* of c */
	Moments margin_ratio; /* of x */
} VoteTotals;

typedef struct RiskBounds
{
	double first_order;
	double second_order;
	double c_tandem; /* NaN where it does not apply */
} RiskBounds;

extern void vote_totals_add(VoteTotals *totals, const int64_t *before, const int64_t *after,
                            const uint64_t *shares, int members);
extern void vote_totals_merge(VoteTotals *totals, const VoteTotals *other);

/* The bounds that always hold. */
extern RiskBounds margin_bounds(const VoteTotals *totals);

/* The bounds as first published, which can fail. */
extern RiskBounds classic_bounds(const VoteTotals *totals);

extern bool bounds_hold(RiskBounds bounds, double risk);

#endif
