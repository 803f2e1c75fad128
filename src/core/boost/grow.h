/*
 * Grows one regression tree on binned rows, always splitting the leaf that gains most.
 *
 * With G and H the sums of a leaf's gradients and hessians, its best value is -G / (H + penalty),
 * which lowers the loss by G^2 / (H + penalty) / 2. A histogram of those sums for each bin gives
 * every split's gain. Only the smaller child's is counted: the other's is its parent's less that.
 */
#ifndef ENVYFREE_CORE_BOOST_GROW_H
#define ENVYFREE_CORE_BOOST_GROW_H

#include "core/boost/bins.h"
#include "core/forest/forest.h"

/* A gradient and a hessian, or sums of them. */
typedef double Gradient __attribute__((vector_size(16), aligned(8)));

typedef struct GrownNode
{
	int parent;
	int left;  /* NO_CHILD in a leaf; the right child is the next node */
	int first; /* of its rows in the grower's list */
	int count;
	Gradient sum;
	Gradient *histogram;

	/* Its best split. */
	double gain;
	int feature;
	int last_left_bin; /* for numbers */
	Gradient left_sum;
	bool goes_left[MAX_BINS];
} GrownNode;

typedef struct Grower
{
	const BinnedRows *rows;
	int max_leaves;
	int min_leaf_rows;
	int *listed; /* the rows to grow on; growing orders them by leaf */
	int *spare;
	Gradient *histograms;
	GrownNode *nodes;
	int node_count;
} Grower;

extern Grower grower_new(const BinnedRows *rows, int max_leaves, int min_leaf_rows);
extern void grower_free(Grower *grower);

/* On the first `count` listed rows. `gradients` are by row. */
extern void grow_tree(Grower *grower, int count, const Gradient *gradients);

extern double grown_value(const GrownNode *leaf);

static inline const GrownNode *
grown_leaf(const Grower *grower, int row)
{
	const uint8_t *bins = grower->rows->bins + (size_t) row * grower->rows->features;
	const GrownNode *node = grower->nodes;

	while (node->left != NO_CHILD)
		node = &grower->nodes[node->left + !node->goes_left[bins[node->feature]]];
	return node;
}

/* A split in terms of the features themselves. */
extern TreeNode grown_split(const Grower *grower, const GrownNode *node);

#endif
