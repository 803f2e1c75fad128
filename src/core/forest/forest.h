/*
 * A forest of decision trees, as importers and the booster build it.
 *
 * An output's margin is its base plus the weighted sum, or the weighted mean, of its trees' leaves.
 * The link turns the margins into scores. A classifier with one output has two classes, and that
 * output is the second one's.
 */
#ifndef ENVYFREE_CORE_FOREST_FOREST_H
#define ENVYFREE_CORE_FOREST_FOREST_H

#define NO_CHILD (-1)

/* So that walking a tree can be recursive. */
#define MAX_TREE_DEPTH 1000

/* LightGBM takes anything this near to 0 for 0. */
#define NEARLY_ZERO ((double) 1e-35F)

typedef enum Link
{
	LINK_IDENTITY,
	LINK_LOGISTIC,
	LINK_SOFTMAX,
	LINK_EXP,
	LINK_SOFTPLUS,
	LINK_SQUARE, /* with the margin's sign */
	LINK_COUNT
} Link;

/* A value goes left if it is at most the threshold, or is among the categories. */
typedef struct TreeNode
{
	int left; /* NO_CHILD in a leaf */
	int right;
	int feature;
	bool missing_goes_left;
	bool zero_is_missing;
	bool is_categorical;
	int category_count;
	double threshold;
	const double *numbers; /* a leaf's values, or the categories */
} TreeNode;

typedef struct Tree
{
	TreeNode *nodes; /* the first is the root */
	int count;
	int output; /* that its leaves add to, unless they have a value for each */
	double weight;
} Tree;

typedef struct Forest
{
	int features;
	int outputs;
	Link link;
	bool has_classes;
	bool is_average;
	bool has_vector_leaves;
	bool rounds_features; /* to single precision, before it compares them */
	double *base;         /* for each output */
	Tree *trees;
	int count;
	int capacity;
} Forest;

/* Returns it, with zeroed nodes and a weight of 1. */
extern Tree *forest_add_tree(Forest *forest, int nodes, int output);

/* A stored forest needs a tree, so one that has only its base gets a leaf of 0. */
extern void forest_fill_empty(Forest *forest);

static inline int
forest_leaf_width(const Forest *forest)
{
	return forest->has_vector_leaves ? forest->outputs : 1;
}

/* Its classes, or its outputs. */
static inline int
forest_outcomes(const Forest *forest)
{
	return forest->has_classes && forest->outputs == 1 ? 2 : forest->outputs;
}

/* Whether each tree is a classifier of its own. */
static inline bool
forest_has_voters(const Forest *forest)
{
	return forest->has_classes && forest->is_average &&
	       forest_leaf_width(forest) == forest->outputs;
}

/* Turns the outputs' margins into the outcomes' scores, in place. */
extern void forest_apply_link(const Forest *forest, double *scores);

/* The class, from 0, that these margins give. The first wins a tie. */
extern int forest_class(const Forest *forest, const double *margins);

#endif
