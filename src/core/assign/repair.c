#include "core/assign/repair.h"

#include <math.h>
#include <string.h>

#include "core/base/work.h"
#include "core/envy/envy.h"

typedef struct Menu
{
	const AssignProblem *problem;
	double *lotteries;
	bool *is_withdrawn;
	bool *is_refused; /* by an agent in the current cohort */
	double *utilities;
	double *losses; /* the current cohort's part of the mean loss, with each lottery */
	double people;
} Menu;

/* Adds an agent's refusals and losses to the cohort's, and returns their favourite. */
static int
add_agent(Menu *menu, const Agent *agent)
{
	int outcomes = menu->problem->outcomes;
	double slack = utility_slack(agent->utility, outcomes);
	int favourite = -1;

	work_check_interrupts();
	for (int i = 0; i < menu->problem->cohorts; i++)
	{
		const double *lottery = menu->lotteries + (size_t) i * outcomes;

		menu->utilities[i] = expected_value(agent->utility, lottery, outcomes);
		menu->losses[i] +=
		    (double) agent->copies / menu->people * expected_loss(agent, lottery, outcomes);
		if (!menu->is_withdrawn[i] &&
		    (favourite < 0 || menu->utilities[i] > menu->utilities[favourite]))
			favourite = i;
	}
	for (int i = 0; i < menu->problem->cohorts; i++)
		menu->is_refused[i] |= menu->utilities[favourite] - menu->utilities[i] >
		                       assign_envy_limit(menu->problem, slack, menu->utilities[i]);
	return favourite;
}

/* The lottery for a cohort's `count` agents, or -1 after withdrawing one that is in the way. */
static int
choose(Menu *menu, const Agent *agents, int count)
{
	int cohorts = menu->problem->cohorts;
	int in_the_way = 0;
	int cheapest = -1;

	memcpy(menu->is_refused, menu->is_withdrawn, cohorts * sizeof(bool));
	memset(menu->losses, 0, cohorts * sizeof(double));
	for (int i = 0; i < count; i++)
	{
		bool was_content = i == 0 || !menu->is_refused[agents->cohort];
		int favourite = add_agent(menu, &agents[i]);

		if (was_content)
			in_the_way = favourite;
	}
	for (int i = 0; i < cohorts; i++)
		if (!menu->is_refused[i] && (cheapest < 0 || menu->losses[i] < menu->losses[cheapest]))
			cheapest = i;
	if (cheapest < 0)
		menu->is_withdrawn[in_the_way] = true;
	return cheapest;
}

/*
 * Fills `lotteries` and adds up the rise in mean loss. Gives false if the menu changed meanwhile.
 */
static bool
choose_for_all(Menu *menu, double *lotteries, double *added_loss)
{
	const AssignProblem *problem = menu->problem;
	const Agent *end = problem->agents + problem->count;
	size_t outcomes = problem->outcomes;
	bool all_agree = true;

	*added_loss = 0;
	for (const Agent *first = problem->agents, *next = first; first < end; first = next)
	{
		while (next < end && next->cohort == first->cohort)
			next++;

		int chosen = choose(menu, first, (int) (next - first));

		all_agree &= chosen >= 0;
		if (chosen < 0)
			continue;
		*added_loss += menu->losses[chosen] - menu->losses[first->cohort];
		memcpy(lotteries + first->cohort * outcomes, menu->lotteries + chosen * outcomes,
		       outcomes * sizeof(double));
	}
	return all_agree;
}

double
assign_repair(const AssignProblem *problem, double *lotteries)
{
	size_t size = (size_t) problem->cohorts * problem->outcomes * sizeof(double);
	Menu menu = {.problem = problem,
	             .lotteries = memcpy(work_alloc(size, 1), lotteries, size),
	             .is_withdrawn = WORK_ALLOC(bool, problem->cohorts),
	             .is_refused = WORK_ALLOC(bool, problem->cohorts),
	             .utilities = WORK_ALLOC(double, problem->cohorts),
	             .losses = WORK_ALLOC(double, problem->cohorts),
	             .people = assign_people(problem)};
	double added_loss;

	while (!choose_for_all(&menu, lotteries, &added_loss))
		continue;
	return fmax(added_loss, 0);
}
