/*
 * Every subset is tried where that is cheap. Otherwise subsets grow greedily, and the best then
 * drop, add and swap members. The search stops on counted work, not on time, so that it repeats.
 */
#include "risk/prune.h"

#include <math.h>

#include "base/hash.h"
#include "base/work.h"

#define ALWAYS_EXHAUSTIVE_MEMBERS 12

/* For getting out of a local optimum, while the budget lasts. */
#define MAX_SHAKES 2000
#define SHAKEN_MEMBERS 3

/* In operations on a block of rows. Beyond BUDGET_BLOCKS it grows with the rows. */
#define BUDGET 3e9
#define BUDGET_BLOCKS 600
#define COST_PER_BLOCK 4
#define COST_OF_OFFER 40

/* Relative to scoring one added member. */
#define COST_OF_COUNTING 2
#define COST_OF_DECIDING 10

/* The weight of errors against changes, for each greedy subset. */
static const double error_weights[] = {0.99, 0.75, 0.5, 0.25, 0.01};
#define GREEDY_SUBSETS ((int) (sizeof(error_weights) / sizeof(error_weights[0])))

typedef struct Search
{
	const Ballots *ballots;
	int max_size;
	Front *by_size; /* even a subset that one of another size beats may lead somewhere */
	Score *scores;
	double budget; /* in scored members, like `spent` */
	double spent;
} Search;

static double
cost_of_moves(double size, double drops, double additions)
{
	return COST_OF_COUNTING * (size + 2 * drops) + (drops + 1) * (COST_OF_DECIDING + additions);
}

static double
budget_for(const Ballots *ballots)
{
	double cost = COST_OF_OFFER;

	for (int64_t block = 0; block < ballots->blocks; block++)
		cost += COST_PER_BLOCK + ballots->classes[block] * bits_for(ballots->classes[block] - 1);
	return BUDGET * fmax(1, (double) ballots->blocks / BUDGET_BLOCKS) / cost;
}

static void
offer_move(Search *search, const Subset *subset, const Moves *moves, int drop, int addition)
{
	int size = subset->size - (drop >= 0) + (addition >= 0);
	Score score = search->scores[move_position(moves, drop, addition)];

	if (size == 0 || size > search->max_size || !front_admits(&search->by_size[size], score))
		return;

	Subset moved = *subset;

	if (drop >= 0)
		subset_toggle(&moved, moves->members[drop]);
	if (addition >= 0)
		subset_toggle(&moved, moves->additions[addition]);
	front_add(&search->by_size[size], score, &moved);
}

/* Tries adding each member from `first` on and, with `swaps`, dropping each. `list` is scratch. */
static Moves
try_moves(Search *search, const Subset *subset, int first, bool swaps, int *list)
{
	int members = search->ballots->members;
	int skipped = subset->size;

	subset_list(subset, members, list);
	while (skipped < members && list[skipped] < first)
		skipped++;

	Moves moves = {list, subset->size, swaps ? subset->size : 0, list + skipped, members - skipped};

	ballots_score(search->ballots, &moves, search->scores);
	for (int drop = -1; drop < moves.drop_count; drop++)
		for (int addition = -1; addition < moves.addition_count; addition++)
			offer_move(search, subset, &moves, drop, addition);
	search->spent += cost_of_moves(moves.size, moves.drop_count, moves.addition_count);
	work_progress("pruning", fmin(search->spent, search->budget), search->budget);
	return moves;
}

static double
cost_of_trying_all(int members, int max_size)
{
	double subsets = 1;
	double cost = 0;

	for (int size = 0; size < max_size; size++)
	{
		cost += subsets * cost_of_moves(size, 0, (double) (members - size) / (size + 1));
		subsets *= (double) (members - size) / (size + 1);
	}
	return cost;
}

/* Each subset is reached once, by adding its members in their order. */
static void
try_all(Search *search, Subset *subset, int first, int *list)
{
	try_moves(search, subset, first, false, list);
	if (subset->size + 1 == search->max_size)
		return;
	for (int member = first; member < search->ballots->members - 1; member++)
	{
		subset_toggle(subset, member);
		try_all(search, subset, member + 1, list);
		subset_toggle(subset, member);
	}
}

static void
add_best_member(Search *search, Subset *subset, double error_weight, int *list)
{
	Moves moves = try_moves(search, subset, 0, false, list);
	double lowest = INFINITY;
	int best = 0;

	for (int i = 0; i < moves.addition_count; i++)
	{
		Score score = search->scores[move_position(&moves, -1, i)];
		double loss =
		    error_weight * (double) score.errors + (1 - error_weight) * (double) score.changes;

		if (loss < lowest)
		{
			lowest = loss;
			best = moves.additions[i];
		}
	}
	subset_toggle(subset, best);
}

static void
grow_greedily(Search *search, int *list)
{
	Subset subsets[GREEDY_SUBSETS] = {0};

	for (int size = 0; size < search->max_size && search->spent < search->budget / 2; size++)
		for (int i = 0; i < GREEDY_SUBSETS; i++)
			add_best_member(search, &subsets[i], error_weights[i], list);
}

static void
gather_front(const Search *search, Front *front)
{
	front->count = 0;
	for (const Front *own = search->by_size; own <= search->by_size + search->max_size; own++)
		for (int i = 0; i < own->count; i++)
			if (front_admits(front, own->candidates[i].score))
				front_add(front, own->candidates[i].score, &own->candidates[i].subset);
}

/* The unexplored candidate that is nearest to the front, and of those the smallest. */
static Candidate *
most_promising(const Search *search, const Front *front)
{
	Candidate *best = NULL;
	int64_t nearest = INT64_MAX;

	for (const Front *own = search->by_size; own <= search->by_size + search->max_size; own++)
		for (int i = 0; i < own->count && nearest > 0; i++)
		{
			Candidate *candidate = &own->candidates[i];
			int64_t lead = candidate->is_explored ? INT64_MAX : front_lead(front, candidate->score);

			if (lead < nearest)
			{
				nearest = lead;
				best = candidate;
			}
		}
	return best;
}

/* A subset of the front with a few members added or dropped at random. */
static Subset
shaken(const Search *search, const Front *front, uint64_t draw)
{
	Subset subset = front->candidates[draw % front->count].subset;

	for (int i = 0; i < SHAKEN_MEMBERS; i++)
	{
		draw = hash_mix(draw);
		subset_toggle(&subset, (int) (draw % search->ballots->members));
	}
	return subset;
}

static void
explore(Search *search, Front *front, int *list)
{
	for (int shakes = 0; search->spent < search->budget && shakes < MAX_SHAKES;)
	{
		gather_front(search, front);

		Candidate *candidate = most_promising(search, front);
		/* A copy, because better candidates will move this one. */
		Subset subset = candidate ? candidate->subset : shaken(search, front, hash_mix(++shakes));

		if (candidate)
			candidate->is_explored = true;
		try_moves(search, &subset, 0, true, list);
	}
}

Front
prune_search(const Ballots *ballots, int max_size)
{
	int members = ballots->members;
	int half = members / 2 + 1;
	Search search = {.ballots = ballots,
	                 .max_size = max_size,
	                 .by_size = WORK_ALLOC(Front, max_size + 1),
	                 .scores = WORK_ALLOC(Score, half * (half + 1)),
	                 .budget = budget_for(ballots)};
	double cost_of_all = cost_of_trying_all(members, max_size);
	int list[MAX_MEMBERS];
	Subset subset = {0};
	Front front = {0};

	if (members <= ALWAYS_EXHAUSTIVE_MEMBERS || cost_of_all <= search.budget / 2)
	{
		search.budget = cost_of_all;
		try_all(&search, &subset, 0, list);
	}
	else
	{
		grow_greedily(&search, list);
		for (int member = 0; member < members; member++)
			subset_toggle(&subset, member);
		try_moves(&search, &subset, 0, max_size >= members - 1, list);
		explore(&search, &front, list);
	}
	gather_front(&search, &front);
	return front;
}

Score
prune_score(const Ballots *ballots, const Subset *subset)
{
	int list[MAX_MEMBERS];
	Score score;

	subset_list(subset, ballots->members, list);
	ballots_score(ballots, &(Moves){.members = list, .size = subset->size}, &score);
	return score;
}
