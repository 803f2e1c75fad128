/* The people that a model is fitted to, as the user gave them. */
#ifndef ENVYFREE_CORE_BASE_PEOPLE_H
#define ENVYFREE_CORE_BASE_PEOPLE_H

#include <stddef.h>
#include <stdint.h>

/* Training takes them without copies, each person's rows together and the persons in random order.
 */
typedef struct People
{
	int count;
	int features;
	int outcomes;
	const double **rows;   /* features, then utilities, then losses: NaN for a barred outcome */
	const int64_t *copies; /* how many people each row stands for; NULL for one each */
} People;

static inline int64_t
person_copies(const People *people, int person)
{
	return people->copies ? people->copies[person] : 1;
}

static inline const double *
person_utility(const People *people, int person)
{
	return people->rows[person] + people->features;
}

static inline const double *
person_loss(const People *people, int person)
{
	return person_utility(people, person) + people->outcomes;
}

static inline People
people_slice(const People *people, int first, int count)
{
	return (People) {count, people->features, people->outcomes, people->rows + first,
	                 people->copies ? people->copies + first : NULL};
}

static inline People
people_at_most(const People *people, int most)
{
	return people_slice(people, 0, people->count < most ? people->count : most);
}

#endif
