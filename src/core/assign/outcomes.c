#include "core/assign/outcomes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/work.h"
#include "core/envy/envy.h"

#define WORK_BETWEEN_REPORTS 1000000

typedef enum MenuStatus
{
	UNDECIDED,
	OFFERED,
	BARRED
} MenuStatus;

typedef struct Choice
{
	double cost;
	double utility;
	double envy_limit; /* of whoever gets it */
	int outcome;
} Choice;

/* Where a person stands at a node. Deeper nodes only move `choice` on. */
typedef struct Position
{
	const Choice *choice; /* among theirs, cheapest first */
	double best_offered;  /* their utility for the best outcome known to be on the menu */
} Position;

typedef struct MenuSearch
{
	const AssignProblem *problem;
	Choice *choices; /* [person][rank] */
	MenuStatus *statuses;
	Position **positions; /* for each depth, once reached */
	int *takers;          /* for each outcome, at the current node */
	int *candidates;
	int *enviers;
	double best_cost;
	int *best_outcomes;
	double share_searched;
	double work_since_report;
} MenuSearch;

static int
compare_choices(const void *left, const void *right)
{
	const Choice *a = left;
	const Choice *b = right;

	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	if (a->utility != b->utility)
		return a->utility > b->utility ? -1 : 1;
	return a->outcome - b->outcome;
}

/* Moves everyone to their cheapest allowed outcome. The total is a bound for the whole branch. */
static double
settle(MenuSearch *search, Position *positions)
{
	int outcomes = search->problem->outcomes;
	double cost = 0;

	memset(search->takers, 0, outcomes * sizeof(int));
	for (int i = 0; i < search->problem->count && cost < search->best_cost; i++)
	{
		const Choice *choice = positions[i].choice;
		const Choice *end = search->choices + (size_t) (i + 1) * outcomes;

		while (search->statuses[choice->outcome] == BARRED ||
		       positions[i].best_offered - choice->utility > choice->envy_limit)
			if (++choice == end)
				return INFINITY;
		positions[i].choice = choice;
		search->takers[choice->outcome]++;
		cost += choice->cost;
	}
	return cost;
}

/* The outcome in use that the most people envy, or -1 if nobody envies any. */
static int
most_envied(MenuSearch *search, const Position *positions)
{
	const AssignProblem *problem = search->problem;
	int count = 0;
	int worst = 0;

	for (int k = 0; k < problem->outcomes; k++)
		if (search->takers[k] > 0 && search->statuses[k] == UNDECIDED)
		{
			search->enviers[count] = 0;
			search->candidates[count++] = k;
		}
	for (int i = 0; i < problem->count; i++)
	{
		const double *utility = problem->agents[i].utility;
		const Choice *own = positions[i].choice;

		for (int c = 0; c < count; c++)
			search->enviers[c] += utility[search->candidates[c]] - own->utility > own->envy_limit;
	}
	for (int c = 1; c < count; c++)
		if (search->enviers[c] > search->enviers[worst])
			worst = c;
	return count > 0 && search->enviers[worst] > 0 ? search->candidates[worst] : -1;
}

static void
report_progress(MenuSearch *search)
{
	search->work_since_report += (double) search->problem->count * search->problem->outcomes;
	if (search->work_since_report < WORK_BETWEEN_REPORTS)
		return;
	search->work_since_report = 0;
	work_progress("searching", search->share_searched, 1);
}

static void
offer(MenuSearch *search, int outcome, int depth)
{
	const AssignProblem *problem = search->problem;

	if (!search->positions[depth + 1])
		search->positions[depth + 1] = WORK_ALLOC(Position, problem->count);
	search->statuses[outcome] = OFFERED;
	for (int i = 0; i < problem->count; i++)
	{
		Position position = search->positions[depth][i];
		double utility = problem->agents[i].utility[outcome];

		position.best_offered = utility > position.best_offered ? utility : position.best_offered;
		search->positions[depth + 1][i] = position;
	}
}

/* Each level decides an outcome, so the recursion is no deeper than their number. */
static void
explore(MenuSearch *search, int depth, double share)
{
	Position *positions = search->positions[depth];
	double cost = settle(search, positions);
	int envied = cost < search->best_cost ? most_envied(search, positions) : -1;

	report_progress(search);
	if (envied >= 0)
	{
		offer(search, envied, depth);
		explore(search, depth + 1, share / 2);
		search->statuses[envied] = BARRED;
		explore(search, depth, share / 2);
		search->statuses[envied] = UNDECIDED;
		return;
	}
	search->share_searched += share;
	if (cost >= search->best_cost)
		return;
	search->best_cost = cost;
	for (int i = 0; i < search->problem->count; i++)
		search->best_outcomes[i] = positions[i].choice->outcome;
}

double *
assign_outcomes(const AssignProblem *problem)
{
	int people = problem->count;
	size_t outcomes = problem->outcomes;
	double *costs = assign_costs(problem);
	double *lotteries = work_alloc(people, outcomes * sizeof(double));
	MenuSearch search = {.problem = problem,
	                     .choices = work_alloc(people, outcomes * sizeof(Choice)),
	                     .statuses = WORK_ALLOC(MenuStatus, outcomes),
	                     .positions = WORK_ALLOC(Position *, outcomes + 1),
	                     .takers = WORK_ALLOC(int, outcomes),
	                     .candidates = WORK_ALLOC(int, outcomes),
	                     .enviers = WORK_ALLOC(int, outcomes),
	                     .best_cost = INFINITY,
	                     .best_outcomes = WORK_ALLOC(int, people)};

	search.positions[0] = WORK_ALLOC(Position, people);
	for (int i = 0; i < people; i++)
	{
		Choice *choices = search.choices + i * outcomes;
		const double *utility = problem->agents[i].utility;
		double slack = utility_slack(utility, problem->outcomes);

		work_check_interrupts();
		for (int k = 0; k < problem->outcomes; k++)
			choices[k] = (Choice){costs[i * outcomes + k], utility[k],
			                      assign_envy_limit(problem, slack, utility[k]), k};
		qsort(choices, outcomes, sizeof(Choice), compare_choices);
		search.positions[0][i] = (Position){choices, -INFINITY};
	}
	explore(&search, 0, 1);
	for (int i = 0; i < people; i++)
		lotteries[i * outcomes + search.best_outcomes[i]] = 1;
	return lotteries;
}
