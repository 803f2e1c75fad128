/* A weighted vote's discrimination risk, and the bounds on it. */
#ifndef ENVYFREE_RISK_ENSEMBLE_H
#define ENVYFREE_RISK_ENSEMBLE_H

#include <stdbool.h>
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
	Moments changing; /* the weight of the members that change */
	Moments pressure; /* that weight over the margin, up to 1/2, which a changed vote reaches */
} VoteTotals;

typedef struct Bounds
{
	double first_order;
	double second_order;
	double c_tandem; /* NaN where it does not apply */
} Bounds;

extern void vote_totals_add(VoteTotals *totals, const int64_t *before, const int64_t *after,
                            const uint64_t *shares, int members);
extern void vote_totals_merge(VoteTotals *totals, const VoteTotals *other);

/* The bounds that always hold. */
extern Bounds margin_bounds(const VoteTotals *totals);

/* The first published ones, which do not. */
extern Bounds classic_bounds(const VoteTotals *totals);

extern bool bounds_hold(Bounds bounds, double risk);

#endif
