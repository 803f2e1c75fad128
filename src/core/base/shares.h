/* Bounds on each outcome's share of people. */
#ifndef ENVYFREE_CORE_BASE_SHARES_H
#define ENVYFREE_CORE_BASE_SHARES_H

#include <math.h>

#include "core/base/limits.h"

typedef struct ShareBounds
{
	int outcomes;
	double least[MAX_BOUNDED_OUTCOMES];
	double most[MAX_BOUNDED_OUTCOMES];
} ShareBounds;

/* How far a share is outside its bounds; 0 inside them. */
static inline double
share_miss(const ShareBounds *bounds, const double *shares, int outcome)
{
	return fmax(
	    0, fmax(shares[outcome] - bounds->most[outcome], bounds->least[outcome] - shares[outcome]));
}

static inline int
worst_missed_outcome(const ShareBounds *bounds, const double *shares)
{
	int worst = 0;

	for (int y = 1; y < bounds->outcomes; y++)
		worst = share_miss(bounds, shares, y) > share_miss(bounds, shares, worst) ? y : worst;
	return worst;
}

static inline double
worst_share_miss(const ShareBounds *bounds, const double *shares)
{
	return share_miss(bounds, shares, worst_missed_outcome(bounds, shares));
}

#endif
