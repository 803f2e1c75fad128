/*
 * The seats' lotteries become a menu, and each seat takes the cheapest that leaves its claimants no
 * envy of any on it. Where they cannot agree, a lottery leaves the menu. With one left, all agree.
 */
#include "postgres.h"

#include <math.h>

#include "assign/assign.h"
#include "base/work.h"
#include "envy/envy.h"

typedef struct Menu
{
	const AssignProblem *problem;
	double *lotteries;
	bool *is_withdrawn;
	bool *is_refused; /* by a claimant on the current seat */
	double *utilities;
	double *losses; /* the current seat's part of the mean loss, with each lottery */
	double people;
} Menu;

/* Adds a claimant's refusals and losses to the seat's, and returns their favourite. */
static int
consult(Menu *menu, const Claimant *claimant)
{
	int outcomes = menu->problem->outcomes;
	double slack = utility_slack(claimant->utility, outcomes);
	int favourite = -1;

	work_check_interrupts();
	for (int i = 0; i < menu->problem->seats; i++)
	{
		const double *lottery = menu->lotteries + (size_t) i * outcomes;

		menu->utilities[i] = expected_value(claimant->utility, lottery, outcomes);
		menu->losses[i] += (double) claimant->copies / menu->people *
		                   expected_value(claimant->loss, lottery, outcomes);
		if (!menu->is_withdrawn[i] &&
		    (favourite < 0 || menu->utilities[i] > menu->utilities[favourite]))
			favourite = i;
	}
	for (int i = 0; i < menu->problem->seats; i++)
		menu->is_refused[i] |= menu->utilities[favourite] - menu->utilities[i] >
		                       assign_envy_limit(menu->problem, slack, menu->utilities[i]);
	return favourite;
}

/* The lottery for a seat's `count` claimants, or -1 after withdrawing one that is in the way. */
static int
choose(Menu *menu, const Claimant *claimants, int count)
{
	int seats = menu->problem->seats;
	int in_the_way = 0;
	int cheapest = -1;

	memcpy(menu->is_refused, menu->is_withdrawn, seats * sizeof(bool));
	memset(menu->losses, 0, seats * sizeof(double));
	for (int i = 0; i < count; i++)
	{
		bool was_content = i == 0 || !menu->is_refused[claimants->seat];
		int favourite = consult(menu, &claimants[i]);

		if (was_content)
			in_the_way = favourite;
	}
	for (int i = 0; i < seats; i++)
		if (!menu->is_refused[i] && (cheapest < 0 || menu->losses[i] < menu->losses[cheapest]))
			cheapest = i;
	if (cheapest < 0)
		menu->is_withdrawn[in_the_way] = true;
	return cheapest;
}

/* Fills `lotteries` and adds up the rise in mean loss. Gives false if the menu changed meanwhile.
 */
static bool
choose_for_all(Menu *menu, double *lotteries, double *added_loss)
{
	const AssignProblem *problem = menu->problem;
	const Claimant *end = problem->claimants + problem->count;
	size_t outcomes = problem->outcomes;
	bool all_agree = true;

	*added_loss = 0;
	for (const Claimant *first = problem->claimants, *next = first; first < end; first = next)
	{
		while (next < end && next->seat == first->seat)
			next++;

		int chosen = choose(menu, first, (int) (next - first));

		all_agree &= chosen >= 0;
		if (chosen < 0)
			continue;
		*added_loss += menu->losses[chosen] - menu->losses[first->seat];
		memcpy(lotteries + first->seat * outcomes, menu->lotteries + chosen * outcomes,
		       outcomes * sizeof(double));
	}
	return all_agree;
}

void
assign_repair(const AssignProblem *problem, double *lotteries)
{
	size_t size = (size_t) problem->seats * problem->outcomes * sizeof(double);
	Menu menu = {.problem = problem,
	             .lotteries = memcpy(work_alloc(size, 1), lotteries, size),
	             .is_withdrawn = WORK_ALLOC(bool, problem->seats),
	             .is_refused = WORK_ALLOC(bool, problem->seats),
	             .utilities = WORK_ALLOC(double, problem->seats),
	             .losses = WORK_ALLOC(double, problem->seats)};
	double added_loss;

	for (int i = 0; i < problem->count; i++)
		menu.people += (double) problem->claimants[i].copies;
	while (!choose_for_all(&menu, lotteries, &added_loss))
		continue;
	ereport(NOTICE, errmsg("utilities are too nearly tied to be sure of the least loss"),
	        errdetail("The allocation is envy-free, and its mean loss is at most %.2g above the "
	                  "least.",
	                  fmax(added_loss, 0)),
	        errhint("Round utility to fewer digits, or give a small tolerance."));
}
