/*
 * A forest's splits as tests of small integers, which every kernel walks alike.
 *
 * A channel is one way to read a feature. It has the sorted thresholds or categories that any split
 * holds it against, and a row's key is its place among those. So one search for each channel takes
 * the place of all comparisons of floats, and of all rules for missing values.
 */
#ifndef ENVYFREE_CORE_FOREST_STEPS_H
#define ENVYFREE_CORE_FOREST_STEPS_H

#include <stddef.h>
#include <stdint.h>

#include "core/forest/forest.h"

typedef enum ChannelKind
{
	CHANNEL_NUMBER,
	CHANNEL_NONZERO, /* 0 counts as missing */
	CHANNEL_CATEGORY,
	CHANNEL_KINDS
} ChannelKind;

/*
 * It has two keys, at twice its position and the next. A number's are both the count of thresholds
 * under it, and a missing one's are 0 and INT32_MAX, for the splits that send it left and right.
 * A category's is its position, `count` for any other, and one more if it is missing.
 */
typedef struct Channel
{
	int feature;
	ChannelKind kind;
	int count;
	double *cuts;

	/* The cuts as a complete search tree, filled up with infinities: node k has the children 2k and
	 * 2k + 1. */
	int depth;
	double *tree;
} Channel;

/* One channel's search, for the row at hand. */
typedef struct ChannelSearch
{
	const double *tree;
	double value;
	size_t node;
} ChannelSearch;

/*
 * It goes to the step after `next` if the key is above the operand, or in the set that starts at
 * that byte. A leaf's `next` is itself, its operand is its number, and its key is the last, which
 * is always 0. So a walk that has reached one stays there.
 */
typedef struct ForestStep
{
	int32_t key; /* its position; complemented for a set */
	int32_t operand;
	int32_t next;
} ForestStep;

/* One tree's steps and leaves are contiguous. */
typedef struct TreeSteps
{
	int first_step;
	int splits;
	int first_leaf;
	int depth;
} TreeSteps;

typedef struct ForestSteps
{
	int channel_count;
	Channel *channels; /* the deepest first */
	ChannelSearch *searches;
	ForestStep *steps;
	uint8_t *sets; /* a bit for each key */
	bool has_sets;
	int tree_count;
	TreeSteps *trees;
	int leaf_width;
	double *leaves;  /* their values, times their tree's weight */
	uint64_t *paths; /* for each leaf, the channels that are read on the way to it, modulo 64 */
} ForestSteps;

/* For a checked forest, whose trees are taken in this order. */
extern ForestSteps steps_of(const Forest *forest, const int *order);

static inline int
channel_set_bytes(const Channel *channel)
{
	return (channel->count + 1) / 8 + 1;
}

static inline size_t
steps_key_count(const ForestSteps *steps)
{
	return 2 * (size_t) steps->channel_count + 1;
}

/* NaN is missing. Returns a categorical feature that is not a whole number, or else -1. */
extern int steps_find_keys(const ForestSteps *steps, bool rounds_features, const double *features,
                           int32_t *keys);

/* Sets the leaf of each of these trees. */
extern void steps_walk(const ForestSteps *steps, const int32_t *keys, const int *trees, int count,
                       int32_t *leaves);

#endif
