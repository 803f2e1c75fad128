#include "core/forest/scorer.h"

#include <string.h>

#include "core/base/cpu.h"
#include "core/base/limits.h"
#include "core/base/work.h"

/* Sums that are kept apart, so that each addition need not wait for the last. */
#define PARTIAL_SUMS 4

/* A counting sort by output, which keeps the order within each. */
static int *
order_trees(const Forest *forest, Scorer *scorer)
{
	int *order = WORK_ALLOC(int, forest->count);
	int *next = WORK_ALLOC(int, forest->outputs);

	for (int i = 0; i < forest->count; i++)
		scorer->first_trees[forest->trees[i].output + 1]++;
	for (int output = 0; output < forest->outputs; output++)
	{
		next[output] = scorer->first_trees[output];
		scorer->first_trees[output + 1] += next[output];
	}
	for (int i = 0; i < forest->count; i++)
	{
		const Tree *tree = &forest->trees[i];

		scorer->weights[next[tree->output]] = tree->weight;
		scorer->divisors[tree->output] += tree->weight;
		order[next[tree->output]++] = i;
	}
	for (int output = forest->outputs - 1; output >= 0; output--)
	{
		double total = scorer->divisors[forest->has_vector_leaves ? 0 : output];

		scorer->divisors[output] = forest->is_average && total > 0 ? total : 1;
	}
	work_free(next);
	return order;
}

static void
list_walks(Scorer *scorer)
{
	const ForestSteps *steps = &scorer->steps;
	bool *is_taken = WORK_ALLOC(bool, steps->tree_count);

	scorer->blocks = blocks_of(steps, is_taken);
	for (int taken = 0; taken < 2; taken++)
	{
		scorer->unblocked_count = scorer->walked_count;
		for (int i = 0; i < steps->tree_count; i++)
			if (steps->trees[i].splits > 0 && is_taken[i] == taken)
				scorer->walked[scorer->walked_count++] = i;
	}
	for (int i = 0; i < steps->tree_count; i++)
		scorer->leaves[i] = steps->trees[i].first_leaf;
	work_free(is_taken);
}

static void
forget_keys(Scorer *scorer)
{
	memset(scorer->keys_before, -1, steps_key_count(&scorer->steps) * sizeof(int32_t));
}

Scorer *
scorer_new(const Forest *forest)
{
	Scorer *scorer = WORK_ALLOC(Scorer, 1);

	*scorer = (Scorer){*forest,
	                   .first_trees = WORK_ALLOC(int, forest->outputs + 1),
	                   .divisors = WORK_ALLOC(double, forest->outputs),
	                   .weights = WORK_ALLOC(double, forest->count),
	                   .walked = WORK_ALLOC(int, forest->count),
	                   .affected = WORK_ALLOC(int, forest->count),
	                   .leaves = WORK_ALLOC(int32_t, forest->count + MAX_TREES_IN_BLOCK)};
	scorer->forest.trees = NULL;
	scorer->forest.base =
	    memcpy(WORK_ALLOC(double, forest->outputs), forest->base, forest->outputs * sizeof(double));

	int *order = order_trees(forest, scorer);

	scorer->steps = steps_of(forest, order);
	scorer->keys = WORK_ALLOC(int32_t, steps_key_count(&scorer->steps));
	scorer->keys_before = WORK_ALLOC(int32_t, steps_key_count(&scorer->steps));
	forget_keys(scorer);
	list_walks(scorer);
	work_free(order);
	return scorer;
}

/*
 * An audit scores each person many times with only a sensitive feature changed. A tree that did not
 * read it on the way to its leaf stays there. `count` of the walked trees are in question.
 */
static void
walk_affected(Scorer *scorer, int count)
{
	const ForestSteps *steps = &scorer->steps;
	uint64_t changed = 0;
	int changes = 0;
	int affected = 0;

	for (int key = 0; key < 2 * steps->channel_count; key++)
	{
		bool differs = scorer->keys[key] != scorer->keys_before[key];

		changed |= (uint64_t) differs << key / 2 % 64;
		changes += differs;
		scorer->keys_before[key] = scorer->keys[key];
	}
	if (changes > steps->channel_count)
	{
		steps_walk(steps, scorer->keys, scorer->walked, count, scorer->leaves);
		return;
	}
	/* By way of bits, since a store whose place depends on these loads would hold up the next. */
	for (int first = 0; first < count; first += 64)
	{
		const int *trees = scorer->walked + first;
		uint64_t bits = 0;

		for (int i = count - first < 64 ? count - first - 1 : 63; i >= 0; i--)
			bits = 2 * bits + ((steps->paths[scorer->leaves[trees[i]]] & changed) != 0);
		for (; bits; bits &= bits - 1)
			scorer->affected[affected++] = trees[__builtin_ctzll(bits)];
	}
	steps_walk(steps, scorer->keys, scorer->affected, affected, scorer->leaves);
}

int
scorer_walk(Scorer *scorer, const double *features)
{
	bool uses_blocks = scorer->blocks && cpu_kernel == CPU_KERNEL_AVX512;
	int fault =
	    steps_find_keys(&scorer->steps, scorer->forest.rounds_features, features, scorer->keys);

	if (fault >= 0)
		return fault;
	if (uses_blocks)
		blocks_walk(scorer->blocks, scorer->keys, scorer->leaves, !scorer->used_blocks);
	else if (scorer->used_blocks)
		forget_keys(scorer);
	scorer->used_blocks = uses_blocks;
	if (!uses_blocks || scorer->unblocked_count > 0)
		walk_affected(scorer, uses_blocks ? scorer->unblocked_count : scorer->walked_count);
	return -1;
}

static double
sum_leaves(const double *values, const int32_t *leaves, int count)
{
	double sums[PARTIAL_SUMS] = {};
	int i = 0;

	for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS)
	{
		sums[0] += values[leaves[i]];
		sums[1] += values[leaves[i + 1]];
		sums[2] += values[leaves[i + 2]];
		sums[3] += values[leaves[i + 3]];
	}
	for (; i < count; i++)
		sums[0] += values[leaves[i]];
	return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void
scorer_margins(const Scorer *scorer, double *margins)
{
	const Forest *forest = &scorer->forest;
	const double *values = scorer->steps.leaves;

	for (int output = 0; output < forest->outputs; output++)
	{
		int first = scorer->first_trees[output];
		double sum = 0;

		/* In scikit-learn's order, since the last bits break the ties of its classes. */
		if (forest->has_vector_leaves)
			for (int i = 0; i < forest->count; i++)
				sum += values[(size_t) scorer->leaves[i] * forest->outputs + output];
		else
			sum =
			    sum_leaves(values, scorer->leaves + first, scorer->first_trees[output + 1] - first);
		margins[output] = forest->base[output] + sum / scorer->divisors[output];
	}
}

int
leaf_class(const Forest *forest, const double *leaf, double weight)
{
	double margins[MAX_OUTCOMES];

	margins[0] = 0;
	for (int output = 0; output < forest->outputs; output++)
		margins[output] = forest->base[output] + leaf[output] / weight;
	return forest_class(forest, margins);
}

int
scorer_vote(const Scorer *scorer, int tree)
{
	return leaf_class(&scorer->forest,
	                  scorer->steps.leaves + (size_t) scorer->leaves[tree] * scorer->forest.outputs,
	                  scorer->weights[tree]);
}
