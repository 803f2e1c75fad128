/* SplitMix64: seeded choices that need nothing from the server. */
#ifndef ENVYFREE_CORE_BASE_RANDOM_H
#define ENVYFREE_CORE_BASE_RANDOM_H

#include "core/base/hash.h"
#include "core/base/work.h"

#define RANDOM_STRIDE UINT64_C(0x9e3779b97f4a7c15)

typedef struct Random
{
	uint64_t state;
} Random;

static inline double
random_unit(Random *random)
{
	return hash_to_unit(hash_mix(random->state += RANDOM_STRIDE));
}

static inline void
random_shuffle(Random *random, const double **rows, int count)
{
	for (int last = count - 1; last > 0; last--)
	{
		int other = (int) (random_unit(random) * (last + 1));
		const double *row = rows[other];

		work_check_interrupts();
		rows[other] = rows[last];
		rows[last] = row;
	}
}

#endif
