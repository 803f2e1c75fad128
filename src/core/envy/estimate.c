#include "core/envy/estimate.h"

#include "core/base/work.h"

/* More add little to the precision. */
#define MAX_ROUNDS 16

/* Each of the smaller side's people meets one of the other side's in each round. */
typedef struct Matching
{
	const SampledPeople *sides[2]; /* enviers, and envied */
	bool enviers_are_fewer;
	int people;
	int others;
	int first_shift;
	int rounds;
} Matching;

static Matching
matching_of(const SampledPeople *enviers, const SampledPeople *envied, double most)
{
	bool are_fewer = enviers->count <= envied->count;
	Matching matching = {{enviers, envied},
	                     are_fewer,
	                     (are_fewer ? enviers : envied)->count,
	                     (are_fewer ? envied : enviers)->count,
	                     enviers == envied};

	matching.rounds = (int) fmin(fmax(1, fmin(most / matching.people, MAX_ROUNDS)),
	                             matching.others - matching.first_shift);
	return matching;
}

static inline double
envy_in(const Matching *matching, int round, int own, double *slack)
{
	int step = (matching->others - matching->first_shift) / matching->rounds;
	int other = (own + matching->first_shift + round * step) % matching->others;
	int outcomes = matching->sides[0]->outcomes;
	const double *person = matching->sides[0]->persons[matching->enviers_are_fewer ? own : other];
	const double *lottery = sampled_lottery(
	    matching->sides[1]->persons[matching->enviers_are_fewer ? other : own], outcomes);
	double envy = 0;

	for (int y = 0; y < outcomes; y++)
		envy += person[y] * lottery[y];
	*slack = person_slack(person, outcomes);
	return envy;
}

EnvyFigures
estimate_envy(const SampledPeople *enviers, const SampledPeople *envied, double tolerance,
              double most)
{
	Matching matching = matching_of(enviers, envied, most);
	double pairs = (double) matching.people * matching.rounds;
	double envious = 0;
	double sum = 0;

	for (int round = 0; round < matching.rounds; round++)
	{
		work_check_interrupts();
		for (int i = 0; i < matching.people; i++)
		{
			double slack;
			double envy = envy_in(&matching, round, i, &slack);

			envious += envy > envy_threshold(tolerance, slack);
			sum += envy > slack ? envy : 0;
		}
	}
	return (EnvyFigures){false, enviers == envied ? envy_trials(matching.people) : matching.people,
	                     envious / pairs, sum / pairs, NAN};
}

size_t
sampled_envies(const SampledPeople *people, double most, double **envies)
{
	Matching matching = matching_of(people, people, most);
	size_t count = 0;

	*envies = WORK_ALLOC(double, (size_t) matching.people *(matching.rounds + 1));
	for (int round = 0; round < matching.rounds; round++)
	{
		work_check_interrupts();
		for (int i = 0; i < matching.people; i++)
		{
			double slack;
			double envy = envy_in(&matching, round, i, &slack);

			(*envies)[count++] = fabs(envy) > slack ? envy : 0;
		}
	}
	return count;
}
