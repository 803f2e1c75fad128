#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "core/base/limits.h"
#include "core/base/work.h"
#include "model/forest.h"

#define LEAF_MARK (-1)

enum
{
	SPLIT_MISSING_GOES_LEFT = 1,
	SPLIT_ZERO_IS_MISSING = 2,
	SPLIT_IS_CATEGORICAL = 4,
	SPLIT_FLAGS = 8
};

enum
{
	FOREST_HAS_CLASSES = 1,
	FOREST_IS_AVERAGE = 2,
	FOREST_HAS_VECTOR_LEAVES = 4,
	FOREST_ROUNDS_FEATURES = 8,
	FOREST_FLAGS = 16
};

typedef struct Packer
{
	const Forest *forest;
	double *numbers; /* or NULL */
	size_t count;
	int tree;
	bool *is_reached;
} Packer;

typedef struct Unpacker
{
	Forest forest;
	const double *at;
	const double *end;
} Unpacker;

[[noreturn]] static void
reject_tree(int tree, const char *complaint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("invalid model: trees[%d] %s", tree, complaint));
}

static void
check_depth(int tree, int depth)
{
	work_check_interrupts();
	check_stack_depth();
	if (depth > MAX_TREE_DEPTH)
		reject_tree(tree, psprintf("is more than %d levels deep", MAX_TREE_DEPTH));
}

static void
put(Packer *packer, const double *numbers, int count)
{
	if (packer->numbers && count > 0)
		memcpy(packer->numbers + packer->count, numbers, count * sizeof(double));
	packer->count += count;
}

static void
pack_node(Packer *packer, int position, int depth)
{
	const Tree *tree = &packer->forest->trees[packer->tree];

	check_depth(packer->tree, depth);
	if (position < 0 || position >= tree->count)
		reject_tree(packer->tree, psprintf("has no node %d", position));
	if (packer->is_reached[position])
		reject_tree(packer->tree, psprintf("reaches node %d twice, so it is not a tree", position));
	packer->is_reached[position] = true;

	const TreeNode *node = &tree->nodes[position];

	if (node->left == NO_CHILD)
	{
		put(packer, &(double){LEAF_MARK}, 1);
		put(packer, node->numbers, forest_leaf_width(packer->forest));
		return;
	}
	if (node->feature < 0 || node->feature >= packer->forest->features)
		reject_tree(packer->tree, psprintf("reads feature %d, counted from 0, but there are %d",
		                                   node->feature, packer->forest->features));

	int flags = node->missing_goes_left * SPLIT_MISSING_GOES_LEFT +
	            (node->is_categorical ? SPLIT_IS_CATEGORICAL
	                                  : node->zero_is_missing * SPLIT_ZERO_IS_MISSING);

	put(packer,
	    (double[]){node->feature * SPLIT_FLAGS + flags,
	               node->is_categorical ? node->category_count : node->threshold},
	    2);
	put(packer, node->numbers, node->is_categorical ? node->category_count : 0);
	pack_node(packer, node->left, depth + 1);
	pack_node(packer, node->right, depth + 1);
}

size_t
forest_pack(const Forest *forest, double *numbers)
{
	Packer packer = {forest, numbers};
	int flags = forest->has_classes * FOREST_HAS_CLASSES + forest->is_average * FOREST_IS_AVERAGE +
	            forest->has_vector_leaves * FOREST_HAS_VECTOR_LEAVES +
	            forest->rounds_features * FOREST_ROUNDS_FEATURES;

	put(&packer, (double[]){flags, forest->link, forest->outputs}, 3);
	put(&packer, forest->base, forest->outputs);
	for (; packer.tree < forest->count; packer.tree++)
	{
		const Tree *tree = &forest->trees[packer.tree];

		packer.is_reached = WORK_ALLOC(bool, tree->count);
		put(&packer, (double[]){tree->output, tree->weight}, 2);
		pack_node(&packer, 0, 0);
		work_free(packer.is_reached);
	}
	return packer.count;
}

static void
check_stored(bool is_valid, const char *complaint)
{
	if (!is_valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("invalid model: %s", complaint));
}

static const double *
take(Unpacker *unpacker, int count)
{
	check_stored(unpacker->end - unpacker->at >= count, "its numbers end too soon");
	unpacker->at += count;
	return unpacker->at - count;
}

static int
take_integer(Unpacker *unpacker, int lowest, int highest)
{
	double number = *take(unpacker, 1);

	check_stored(number >= lowest && number <= highest && number == floor(number),
	             "a count, category or position is out of range");
	return (int) number;
}

static const double *
take_values(Unpacker *unpacker, int count)
{
	const double *values = take(unpacker, count);

	for (int i = 0; i < count; i++)
		check_stored(fabs(values[i]) <= MAX_FOREST_NUMBER,
		             "a leaf, base or weight is beyond 1e150");
	return values;
}

/* With no `nodes` it only counts them. */
static int
unpack_node(Unpacker *unpacker, TreeNode *nodes, int *count, int depth)
{
	int position = (*count)++;
	int code = take_integer(unpacker, LEAF_MARK, unpacker->forest.features * SPLIT_FLAGS - 1);
	TreeNode node = {NO_CHILD, NO_CHILD};

	check_depth(unpacker->forest.count, depth);
	if (code == LEAF_MARK)
		node.numbers = take_values(unpacker, forest_leaf_width(&unpacker->forest));
	else
	{
		node = (TreeNode){.feature = code / SPLIT_FLAGS,
		                  code & SPLIT_MISSING_GOES_LEFT,
		                  code & SPLIT_ZERO_IS_MISSING,
		                  code & SPLIT_IS_CATEGORICAL};
		check_stored(!node.is_categorical || !node.zero_is_missing,
		             "a category cannot be missing for being 0");
		if (node.is_categorical)
			node.category_count = take_integer(unpacker, 0, MODEL_MAX_NUMBERS);
		else
			node.threshold = *take(unpacker, 1);
		node.numbers = unpacker->at;
		for (int i = 0; i < node.category_count; i++)
			take_integer(unpacker, 0, PG_INT32_MAX);
		node.left = unpack_node(unpacker, nodes, count, depth + 1);
		node.right = unpack_node(unpacker, nodes, count, depth + 1);
	}
	if (nodes)
		nodes[position] = node;
	return position;
}

static void
unpack_tree(Unpacker *unpacker)
{
	Forest *forest = &unpacker->forest;
	int output = take_integer(unpacker, 0, forest->has_vector_leaves ? 0 : forest->outputs - 1);
	double weight = *take_values(unpacker, 1);
	const double *start = unpacker->at;
	int count = 0;

	check_stored(weight >= 1 / MAX_FOREST_NUMBER, "a tree's weight must be above 0");
	check_stored(forest->count < MAX_TREES, "it has too many trees");
	unpack_node(unpacker, NULL, &count, 0);

	Tree *tree = forest_add_tree(forest, count, output);

	tree->weight = weight;
	unpacker->at = start;
	unpack_node(unpacker, tree->nodes, &(int){}, 0);
}

Forest
model_trees(const Model *model)
{
	Unpacker unpacker = {{model->features},
	                     model->numbers + model_trees_at(model),
	                     model->numbers + model_number_count(model)};
	Forest *forest = &unpacker.forest;
	int flags = take_integer(&unpacker, 0, FOREST_FLAGS - 1);

	forest->has_classes = flags & FOREST_HAS_CLASSES;
	forest->is_average = flags & FOREST_IS_AVERAGE;
	forest->has_vector_leaves = flags & FOREST_HAS_VECTOR_LEAVES;
	forest->rounds_features = flags & FOREST_ROUNDS_FEATURES;
	forest->link = take_integer(&unpacker, 0, LINK_COUNT - 1);
	forest->outputs = take_integer(&unpacker, 1, MAX_OUTCOMES);
	forest->base = (double *) take_values(&unpacker, forest->outputs);
	check_stored(!forest->has_classes || forest->link <= LINK_SOFTMAX,
	             "a classifier's link must be identity, logistic or softmax");
	check_stored(forest->link != LINK_SOFTMAX || forest->outputs > 1,
	             "softmax needs two or more outputs");
	while (unpacker.at < unpacker.end)
		unpack_tree(&unpacker);
	return *forest;
}

Model *
forest_to_model(const Forest *forest, const ModelDetails *details)
{
	Model header = {
	    0, MODEL_VERSION, MODEL_FOREST, forest_outcomes(forest), forest->features, forest->count};
	Model *model = model_new_sealed(&header, forest_pack(forest, NULL), details);

	forest_pack(forest, model->numbers + SEAL_NUMBERS);
	return model;
}
