/*
 * Envy among sampled people. Each is compared with a few others, and not with all.
 *
 * The pairs come in rounds, and each round matches the people off anew. One round's rate is a share
 * of independent pairs, and a mean of rounds varies no more. So the rate has the interval that all
 * pairs of the same people would have, at a thousandth of the work.
 */
#ifndef ENVYFREE_CORE_ENVY_ESTIMATE_H
#define ENVYFREE_CORE_ENVY_ESTIMATE_H

#include "core/envy/reservoir.h"

/* `envied` may be the same as `enviers`. It compares about `most` pairs, but at least one round. */
extern EnvyFigures estimate_envy(const SampledPeople *enviers, const SampledPeople *envied,
                                 double tolerance, double most);

/* The signed envy of the same pairs among these people, with 0 for a tie. Returns how many. */
extern size_t sampled_envies(const SampledPeople *people, double most, double **envies);

#endif
