#include "core/assign/guess.h"

#include <math.h>
#include <string.h>

#include "core/base/work.h"

#define STEPS_PER_RESTART 50
#define COHORTS_PER_RESTART 8
#define NEW_PAIRS 2 /* for each agent, at each restart */
#define MIN_ENVY 1e-9

/* Of the prices' steps against the lotteries'. */
#define BALANCE 1.0

typedef struct Guess
{
	const AssignProblem *problem;
	const double *costs;
	double *directions; /* each agent's utility, with a mean of 0 and a length of 1 */
	double *tolerances;
	PricedPair *pairs;
	int count;
	bool *is_listed; /* by agent and cohort */
	int *degrees;    /* how many pairs each cohort is in */

	/* By cohort and outcome. */
	double *lotteries;
	double *ahead; /* extrapolated by the last step */
	double *sums;  /* since the last restart */
	double *gradients;
} Guess;

static inline double
envy_of(const Guess *guess, const double *lotteries, int envier, int envied)
{
	size_t outcomes = guess->problem->outcomes;
	const double *direction = guess->directions + envier * outcomes;
	const double *own = lotteries + guess->problem->agents[envier].cohort * outcomes;
	double envy = -guess->tolerances[envier];

	for (size_t k = 0; k < outcomes; k++)
		envy += direction[k] * (lotteries[envied * outcomes + k] - own[k]);
	return envy;
}

/* The nearest lottery: all are lowered alike, and those that fall under 0 stop there. */
static inline void
project(double *values, int outcomes)
{
	double shift = -INFINITY;

	for (int kept = outcomes + 1, before = kept + 1; kept < before;)
	{
		double sum = 0;

		before = kept;
		kept = 0;
		for (int k = 0; k < outcomes; k++)
		{
			sum += values[k] > shift ? values[k] : 0;
			kept += values[k] > shift;
		}
		shift = (sum - 1) / kept;
	}
	for (int k = 0; k < outcomes; k++)
		values[k] = values[k] > shift ? values[k] - shift : 0;
}

static void
take_step(Guess *guess)
{
	size_t outcomes = guess->problem->outcomes;

	work_check_interrupts();
	memcpy(guess->gradients, guess->costs, guess->problem->cohorts * outcomes * sizeof(double));
	for (PricedPair *pair = guess->pairs; pair < guess->pairs + guess->count; pair++)
	{
		double price =
		    pair->price + BALANCE / 2 * envy_of(guess, guess->ahead, pair->envier, pair->envied);
		const double *direction = guess->directions + pair->envier * outcomes;
		double *own = guess->gradients + guess->problem->agents[pair->envier].cohort * outcomes;
		double *other = guess->gradients + pair->envied * outcomes;

		pair->price_sum += pair->price = price > 0 ? price : 0;
		for (size_t k = 0; k < outcomes && price > 0; k++)
		{
			other[k] += price * direction[k];
			own[k] -= price * direction[k];
		}
	}
	for (size_t at = 0; at < guess->problem->cohorts * outcomes; at += outcomes)
	{
		double *next = guess->gradients + at;
		int degree = guess->degrees[at / outcomes];
		double step = 1 / (BALANCE * (degree + 1));

		for (size_t k = 0; k < outcomes; k++)
			next[k] = guess->lotteries[at + k] - step * next[k];
		project(next, (int) outcomes);
		for (size_t k = 0; k < outcomes; k++)
		{
			guess->ahead[at + k] = 2 * next[k] - guess->lotteries[at + k];
			guess->sums[at + k] += guess->lotteries[at + k] = next[k];
		}
	}
}

static void
set_listed(Guess *guess, PricedPair pair, bool is_listed)
{
	guess->is_listed[(size_t) pair.envier * guess->problem->cohorts + pair.envied] = is_listed;
	guess->degrees[pair.envied] += is_listed ? 1 : -1;
	guess->degrees[guess->problem->agents[pair.envier].cohort] += is_listed ? 1 : -1;
}

/* From the means of the steps since the last, without the pairs that had no price in any. */
static void
restart(Guess *guess)
{
	int kept = 0;

	for (size_t i = 0; i < (size_t) guess->problem->cohorts * guess->problem->outcomes; i++)
	{
		guess->lotteries[i] = guess->ahead[i] = guess->sums[i] / STEPS_PER_RESTART;
		guess->sums[i] = 0;
	}
	for (int i = 0; i < guess->count; i++)
	{
		PricedPair pair = guess->pairs[i];

		if (pair.price_sum > 0)
			guess->pairs[kept++] =
			    (PricedPair){pair.envier, pair.envied, pair.price_sum / STEPS_PER_RESTART};
		else
			set_listed(guess, pair, false);
	}
	guess->count = kept;
}

static void
list_worst_pairs(Guess *guess)
{
	const AssignProblem *problem = guess->problem;
	double *envies = WORK_ALLOC(double, problem->cohorts);

	guess->pairs = work_resize(guess->pairs, guess->count + (size_t) NEW_PAIRS * problem->count,
	                           sizeof(PricedPair));
	for (int agent = 0; agent < problem->count; agent++)
	{
		work_check_interrupts();
		for (int cohort = 0; cohort < problem->cohorts; cohort++)
			envies[cohort] = guess->is_listed[(size_t) agent * problem->cohorts + cohort]
			                     ? 0
			                     : envy_of(guess, guess->lotteries, agent, cohort);
		for (int added = 0, worst = 0; added < NEW_PAIRS; added++, envies[worst] = 0)
		{
			for (int cohort = 0; cohort < problem->cohorts; cohort++)
				worst = envies[cohort] > envies[worst] ? cohort : worst;
			if (envies[worst] > MIN_ENVY)
				set_listed(guess, guess->pairs[guess->count++] = (PricedPair){agent, worst}, true);
		}
	}
	work_free(envies);
}

static void
find_directions(Guess *guess, const ScaledUtility *utilities)
{
	int outcomes = guess->problem->outcomes;

	for (int agent = 0; agent < guess->problem->count; agent++)
	{
		const double *utility = utilities[agent].utility;
		double mean = 0;
		double length = 0;

		for (int k = 0; k < outcomes; k++)
			mean += utility[k] / outcomes;
		for (int k = 0; k < outcomes; k++)
			length = hypot(length, utility[k] - mean);
		for (int k = 0; k < outcomes && length > 0; k++)
			guess->directions[(size_t) agent * outcomes + k] = (utility[k] - mean) / length;
		guess->tolerances[agent] = length > 0 ? utilities[agent].tolerance / length : 0;
	}
}

int
guess_binding_pairs(const AssignProblem *problem, const ScaledUtility *utilities,
                    const double *costs, PricedPair **pairs)
{
	size_t size = (size_t) problem->cohorts * problem->outcomes;
	double *numbers =
	    WORK_ALLOC(double, 4 * size + (size_t) problem->count * (problem->outcomes + 1));
	Guess guess = {problem,
	               costs,
	               numbers + 4 * size + problem->count,
	               numbers + 4 * size,
	               WORK_ALLOC(PricedPair, 0),
	               0,
	               work_alloc(problem->count, problem->cohorts),
	               WORK_ALLOC(int, problem->cohorts),
	               numbers,
	               numbers + size,
	               numbers + 2 * size,
	               numbers + 3 * size};
	int restarts = problem->cohorts / COHORTS_PER_RESTART;

	find_directions(&guess, utilities);
	for (int done = 0; done < restarts; done++)
	{
		work_progress("guessing who will envy", done, restarts);
		list_worst_pairs(&guess);
		if (done > 0 && guess.count == 0)
			break;
		for (int step = 0; step < STEPS_PER_RESTART; step++)
			take_step(&guess);
		restart(&guess);
	}
	work_free(numbers);
	work_free(guess.is_listed);
	work_free(guess.degrees);
	*pairs = guess.pairs;
	return guess.count;
}
