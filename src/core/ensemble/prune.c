#include "core/ensemble/prune.h"

#include <math.h>

#include "core/base/hash.h"
#include "core/base/work.h"

#define ALWAYS_EXHAUSTIVE_MEMBERS 12

/* Once every point is explored, the search restarts near the front, to leave a local optimum. */
#define MAX_RESTARTS 2000
#define RESTART_TOGGLES 3

/* The budget, in vector operations. Beyond BUDGET_BLOCKS blocks it grows with the rows. */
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

typedef struct SubsetSearch
{
	const VoteBitsets *bitsets;
	int max_size;
	Front *by_size; /* a front for each size: a subset that another size beats may still lead to a
	                   good one */
	SubsetScore *scores;
	double budget; /* in scored members, like `spent` */
	double spent;
} SubsetSearch;

static double
cost_of_moves(double size, double drops, double additions)
{
	return COST_OF_COUNTING * (size + 2 * drops) + (drops + 1) * (COST_OF_DECIDING + additions);
}

static double
budget_for(const VoteBitsets *bitsets)
{
	double cost = COST_OF_OFFER;

	for (int64_t block = 0; block < bitsets->blocks; block++)
		cost += COST_PER_BLOCK + bitsets->classes[block] * bits_for(bitsets->classes[block] - 1);
	return BUDGET * fmax(1, (double) bitsets->blocks / BUDGET_BLOCKS) / cost;
}

static void
offer_move(SubsetSearch *search, const Subset *subset, const Moves *moves, int drop, int addition)
{
	int size = subset->size - (drop >= 0) + (addition >= 0);
	SubsetScore score = search->scores[move_position(moves, drop, addition)];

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
try_moves(SubsetSearch *search, const Subset *subset, int first, bool swaps, int *list)
{
	int members = search->bitsets->members;
	int skipped = subset->size;

	subset_list(subset, members, list);
	while (skipped < members && list[skipped] < first)
		skipped++;

	Moves moves = {list, subset->size, swaps ? subset->size : 0, list + skipped, members - skipped};

	vote_bitsets_score(search->bitsets, &moves, search->scores);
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
try_all(SubsetSearch *search, Subset *subset, int first, int *list)
{
	try_moves(search, subset, first, false, list);
	if (subset->size + 1 == search->max_size)
		return;
	for (int member = first; member < search->bitsets->members - 1; member++)
	{
		subset_toggle(subset, member);
		try_all(search, subset, member + 1, list);
		subset_toggle(subset, member);
	}
}

static void
add_best_member(SubsetSearch *search, Subset *subset, double error_weight, int *list)
{
	Moves moves = try_moves(search, subset, 0, false, list);
	double lowest = INFINITY;
	int best = 0;

	for (int i = 0; i < moves.addition_count; i++)
	{
		SubsetScore score = search->scores[move_position(&moves, -1, i)];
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
grow_greedily(SubsetSearch *search, int *list)
{
	Subset subsets[GREEDY_SUBSETS] = {};

	for (int size = 0; size < search->max_size && search->spent < search->budget / 2; size++)
		for (int i = 0; i < GREEDY_SUBSETS; i++)
			add_best_member(search, &subsets[i], error_weights[i], list);
}

static void
gather_front(const SubsetSearch *search, Front *front)
{
	front->count = 0;
	for (const Front *own = search->by_size; own <= search->by_size + search->max_size; own++)
		for (int i = 0; i < own->count; i++)
			if (front_admits(front, own->points[i].score))
				front_add(front, own->points[i].score, &own->points[i].subset);
}

/* The unexplored point that is nearest to the front, and of those the smallest. */
static FrontPoint *
most_promising(const SubsetSearch *search, const Front *front)
{
	FrontPoint *best = NULL;
	int64_t nearest = INT64_MAX;

	for (const Front *own = search->by_size; own <= search->by_size + search->max_size; own++)
		for (int i = 0; i < own->count && nearest > 0; i++)
		{
			FrontPoint *point = &own->points[i];
			int64_t lead = point->is_explored ? INT64_MAX : front_lead(front, point->score);

			if (lead < nearest)
			{
				nearest = lead;
				best = point;
			}
		}
	return best;
}

/* A subset of the front with a few members added or dropped at random. */
static Subset
random_restart(const SubsetSearch *search, const Front *front, uint64_t draw)
{
	Subset subset = front->points[draw % front->count].subset;

	for (int i = 0; i < RESTART_TOGGLES; i++)
	{
		draw = hash_mix(draw);
		subset_toggle(&subset, (int) (draw % search->bitsets->members));
	}
	return subset;
}

static void
explore(SubsetSearch *search, Front *front, int *list)
{
	for (int restarts = 0; search->spent < search->budget && restarts < MAX_RESTARTS;)
	{
		gather_front(search, front);

		FrontPoint *point = most_promising(search, front);
		/* A copy, because adding points to the front moves this one. */
		Subset subset = point ? point->subset : random_restart(search, front, hash_mix(++restarts));

		if (point)
			point->is_explored = true;
		try_moves(search, &subset, 0, true, list);
	}
}

Front
prune_search(const VoteBitsets *bitsets, int max_size)
{
	int members = bitsets->members;
	int half = members / 2 + 1;
	SubsetSearch search = {.bitsets = bitsets,
	                       .max_size = max_size,
	                       .by_size = WORK_ALLOC(Front, max_size + 1),
	                       .scores = WORK_ALLOC(SubsetScore, half * (half + 1)),
	                       .budget = budget_for(bitsets)};
	double cost_of_all = cost_of_trying_all(members, max_size);
	int list[MAX_MEMBERS];
	Subset subset = {};
	Front front = {};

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

SubsetScore
prune_score(const VoteBitsets *bitsets, const Subset *subset)
{
	int list[MAX_MEMBERS];
	SubsetScore score;

	subset_list(subset, bitsets->members, list);
	vote_bitsets_score(bitsets, &(Moves){.members = list, .size = subset->size}, &score);
	return score;
}
