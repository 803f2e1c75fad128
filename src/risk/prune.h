/* The search for subsets of an ensemble whose votes make few errors and few changes. */
#ifndef ENVYFREE_RISK_PRUNE_H
#define ENVYFREE_RISK_PRUNE_H

#include "risk/front.h"

/* The front of the subsets with up to `max_size` members. Of two equals it has the smaller. */
extern Front prune_search(const Ballots *ballots, int max_size);

extern Score prune_score(const Ballots *ballots, const Subset *subset);

#endif
