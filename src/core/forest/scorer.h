/*
 * A forest that is ready to score rows. The kernels only find each tree's leaf, and one piece of
 * code adds the leaves up, so scores have the same bits with all of them.
 */
#ifndef ENVYFREE_CORE_FOREST_SCORER_H
#define ENVYFREE_CORE_FOREST_SCORER_H

#include "core/forest/blocks.h"

typedef struct Scorer
{
	Forest forest;      /* without its trees */
	ForestSteps steps;  /* whose trees are in the order of their outputs */
	int *first_trees;   /* of each output, and then the end; unless leaves are vectors */
	double *divisors;   /* of each output's sum */
	double *weights;    /* of each tree */
	TreeBlocks *blocks; /* or NULL */
	int *walked;        /* the trees with splits: first those that no block has */
	int walked_count;
	int unblocked_count;

	/* Of the last row. */
	bool used_blocks;
	int32_t *keys;
	int32_t *keys_before; /* those that the walked trees have seen; at first -1 */
	int *affected;        /* the trees that it had to walk */
	int32_t *leaves;
} Scorer;

/* For a checked forest, which it does not keep. */
extern Scorer *scorer_new(const Forest *forest);

/* Finds the row's leaves. Returns a categorical feature that is not a whole number, or else -1. */
extern int scorer_walk(Scorer *scorer, const double *features);

/* These are of the last row walked. */
extern void scorer_margins(const Scorer *scorer, double *margins);
extern int scorer_vote(const Scorer *scorer, int tree);

/* The class, from 0, of a voting tree's leaf. */
extern int leaf_class(const Forest *forest, const double *leaf, double weight);

#endif
