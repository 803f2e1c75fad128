#include "core/boost/grow.h"

#include <math.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/work.h"

#define PENALTY 1.0
#define MIN_GAIN 1e-12
#define MIN_HESSIAN 1e-3

/* Categories can be ordered at will, which fits noise easily. These hold that back. */
#define CATEGORY_PENALTY 10.0
#define MIN_CATEGORY_ROWS 10

#define ROWS_BETWEEN_CHECKS 4096

/* The search for one node's best split. */
typedef struct SplitSearch
{
	Gradient sum;
	double min_hessian; /* of a child: rows are not counted by bin, so this stands for them */
	double row_hessian;
	double best; /* the children's G^2 / (H + penalty) */
	Gradient left_sum;
} SplitSearch;

Grower
grower_new(const BinnedRows *rows, int max_leaves, int min_leaf_rows)
{
	return (Grower){rows,
	                max_leaves,
	                min_leaf_rows,
	                WORK_ALLOC(int, rows->count),
	                WORK_ALLOC(int, rows->count),
	                work_alloc(max_leaves, rows->total_bins * sizeof(Gradient)),
	                WORK_ALLOC(GrownNode, 2 * (size_t) max_leaves)};
}

void
grower_free(Grower *grower)
{
	work_free(grower->listed);
	work_free(grower->spare);
	work_free(grower->histograms);
	work_free(grower->nodes);
}

static void
count_histogram(const Grower *grower, GrownNode *node, const Gradient *gradients)
{
	const BinnedRows *rows = grower->rows;
	const int *listed = grower->listed + node->first;
	int features = rows->features;
	Gradient *of[MAX_FEATURES];

	memset(node->histogram, 0, rows->total_bins * sizeof(Gradient));
	for (int feature = 0; feature < features; feature++)
		of[feature] = node->histogram + rows->of[feature].first;
	for (int i = 0, count = node->count; i < count; i++)
	{
		const uint8_t *bins = rows->bins + (size_t) listed[i] * features;
		Gradient gradient = gradients[listed[i]];

		if (i % ROWS_BETWEEN_CHECKS == 0)
			work_check_interrupts();
#pragma GCC unroll 4
		for (int feature = 0; feature < features; feature++)
			of[feature][bins[feature]] += gradient;
	}
}

/* Returns the last bin on the left of the best split, if that beats all before it; else -1. */
static inline int
scan_bins(SplitSearch *search, const Gradient *bins, int count, Gradient left, double penalty)
{
	Gradient sum = search->sum;
	double least = search->min_hessian;
	double best = search->best;
	int found = -1;

	for (int bin = 0; bin < count; bin++)
	{
		left += bins[bin];

		Gradient right = sum - left;
		double left_size = left[1] + penalty;
		double right_size = right[1] + penalty;
		double scaled = left[0] * left[0] * right_size + right[0] * right[0] * left_size;

		if (scaled > best * left_size * right_size && left[1] >= least && right[1] >= least)
		{
			best = search->best = scaled / (left_size * right_size);
			search->left_sum = left;
			found = bin;
		}
	}
	return found;
}

static void
search_numbers(SplitSearch *search, GrownNode *node, int feature, const FeatureBins *bins)
{
	const Gradient *histogram = node->histogram + bins->first;
	bool has_missing = histogram[MISSING_BIN][1] > search->row_hessian * 1e-6;

	for (int missing_goes_left = 0; missing_goes_left <= has_missing; missing_goes_left++)
	{
		int found =
		    scan_bins(search, histogram + 1, bins->count - 1,
		              missing_goes_left ? histogram[MISSING_BIN] : (Gradient){0, 0}, PENALTY);

		if (found < 0)
			continue;
		node->feature = feature;
		node->last_left_bin = found + 1;
		/* With none to learn from, a missing value follows most rows. */
		node->goes_left[MISSING_BIN] =
		    has_missing ? missing_goes_left : 2 * search->left_sum[1] > search->sum[1];
	}
}

/* The best set is among those that the order of the categories' own values gives. Rare ones go
 * right. */
static void
search_categories(SplitSearch *search, GrownNode *node, int feature, const FeatureBins *bins)
{
	const Gradient *histogram = node->histogram + bins->first;
	double values[MAX_BINS];
	int order[MAX_BINS] = {};
	int count = 0;

	for (int bin = 0; bin < bins->count; bin++)
	{
		if (histogram[bin][1] < MIN_CATEGORY_ROWS * search->row_hessian)
			continue;

		int place = count++;

		values[bin] = histogram[bin][0] / (histogram[bin][1] + CATEGORY_PENALTY);
		for (; place > 0 && values[order[place - 1]] > values[bin]; place--)
			order[place] = order[place - 1];
		order[place] = bin;
	}
	for (int is_falling = 0; is_falling < 2; is_falling++)
	{
		Gradient ordered[MAX_BINS];

		for (int i = 0; i < count; i++)
			ordered[i] = histogram[order[is_falling ? count - 1 - i : i]];

		int found = scan_bins(search, ordered, (count + 1) / 2, (Gradient){0, 0},
		                      count > 2 ? CATEGORY_PENALTY : PENALTY);

		if (found < 0)
			continue;
		node->feature = feature;
		memset(node->goes_left, false, MAX_BINS);
		for (int i = 0; i <= found; i++)
			/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): found < count. */
			node->goes_left[order[is_falling ? count - 1 - i : i]] = true;
	}
}

static void
find_split(const Grower *grower, GrownNode *node)
{
	double row_hessian = node->sum[1] / node->count;
	double unsplit = node->sum[0] * node->sum[0] / (node->sum[1] + PENALTY);
	SplitSearch search = {node->sum, fmax(MIN_HESSIAN, (grower->min_leaf_rows - 0.5) * row_hessian),
	                      row_hessian, unsplit + MIN_GAIN};

	node->feature = -1;
	for (int feature = 0;
	     feature < grower->rows->features && node->count >= 2 * grower->min_leaf_rows; feature++)
	{
		const FeatureBins *bins = &grower->rows->of[feature];

		(bins->is_categorical ? search_categories : search_numbers)(&search, node, feature, bins);
	}
	node->gain = node->feature < 0 ? 0 : search.best - unsplit;
	node->left_sum = search.left_sum;
}

/* It keeps each side's rows in order. Returns how many go left. */
static int
divide_rows(Grower *grower, GrownNode *node)
{
	const uint8_t *bins = grower->rows->bins + node->feature;
	size_t features = grower->rows->features;
	int *listed = grower->listed + node->first;
	int *spare = grower->spare;
	int left = 0;
	int count = node->count;

	for (int bin = 1; bin < MAX_BINS && !grower->rows->of[node->feature].is_categorical; bin++)
		node->goes_left[bin] = bin <= node->last_left_bin;
	for (int i = 0; i < count; i++)
	{
		int row = listed[i];

		listed[left] = row;
		spare[i - left] = row;
		left += node->goes_left[bins[row * features]];
	}
	memcpy(listed + left, spare, (count - left) * sizeof(int));
	return left;
}

static void
split_node(Grower *grower, GrownNode *node, const Gradient *gradients)
{
	int total_bins = grower->rows->total_bins;
	int parent = (int) (node - grower->nodes);
	int left = divide_rows(grower, node);
	GrownNode *children = &grower->nodes[grower->node_count];
	GrownNode *smaller = &children[2 * left > node->count];
	GrownNode *larger = &children[2 * left <= node->count];

	children[0] = (GrownNode){parent, NO_CHILD, node->first, left, node->left_sum};
	children[1] = (GrownNode){parent, NO_CHILD, node->first + left, node->count - left,
	                          node->sum - node->left_sum};
	node->left = grower->node_count;
	node->gain = 0;
	grower->node_count += 2;
	if (grower->node_count == 2 * grower->max_leaves - 1 ||
	    larger->count < 2 * grower->min_leaf_rows)
		return;
	smaller->histogram = grower->histograms + (size_t) (grower->node_count / 2) * total_bins;
	larger->histogram = node->histogram;
	count_histogram(grower, smaller, gradients);
	for (int bin = 0; bin < total_bins; bin++)
		larger->histogram[bin] -= smaller->histogram[bin];
	find_split(grower, smaller);
	find_split(grower, larger);
}

void
grow_tree(Grower *grower, int count, const Gradient *gradients)
{
	GrownNode *root = grower->nodes;

	*root = (GrownNode){NO_CHILD, NO_CHILD, 0, count, .histogram = grower->histograms};
	grower->node_count = 1;
	count_histogram(grower, root, gradients);
	for (int bin = 0; bin < grower->rows->of[0].count; bin++)
		root->sum += root->histogram[bin];
	find_split(grower, root);
	while (grower->node_count < 2 * grower->max_leaves - 1)
	{
		GrownNode *best = root;

		for (int i = 1; i < grower->node_count; i++)
			best = grower->nodes[i].gain > best->gain ? &grower->nodes[i] : best;
		if (!(best->gain > 0))
			break;
		split_node(grower, best, gradients);
	}
}

double
grown_value(const GrownNode *leaf)
{
	return -leaf->sum[0] / (leaf->sum[1] + PENALTY);
}

TreeNode
grown_split(const Grower *grower, const GrownNode *node)
{
	const FeatureBins *bins = &grower->rows->of[node->feature];
	TreeNode split = {node->left, node->left + 1, node->feature, node->goes_left[MISSING_BIN],
	                  .is_categorical = bins->is_categorical};

	if (!bins->is_categorical)
	{
		split.threshold = bins->highest[node->last_left_bin];
		return split;
	}

	double *categories = WORK_ALLOC(double, bins->count);

	for (int bin = 1; bin < bins->count; bin++)
		if (node->goes_left[bin])
			categories[split.category_count++] = bin - 1;
	split.numbers = categories;
	return split;
}
