/* The people that a model is fitted to, as the user gave them. */
#ifndef ENVYFREE_TRAIN_PEOPLE_H
#define ENVYFREE_TRAIN_PEOPLE_H

/* In random order, so that any run of them is a fair sample. */
typedef struct People
{
	int count;
	int features;
	int outcomes;
	const double **rows; /* features, then utilities, then losses */
} People;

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
	return (People){count, people->features, people->outcomes, people->rows + first};
}

static inline People
people_at_most(const People *people, int most)
{
	return people_slice(people, 0, people->count < most ? people->count : most);
}

#endif
