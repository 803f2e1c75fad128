#include "postgres.h"

#include "core/base/limits.h"
#include "core/base/work.h"
#include "model/forest_text.h"
#include "model/numbers.h"
#include "model/text.h"

static const char *const tasks[] = {"regression", "classification", NULL};
static const char *const links[] = {"identity", "logistic", "softmax", "exp",
                                    "softplus", "square",   NULL};
static const char *const combinations[] = {"sum", "mean", NULL};
static const char *const precisions[] = {"double", "single", NULL};
static const char *const tree_keys[] = {"left",         "right",        "feature",    "threshold",
                                        "missing_left", "zero_missing", "categories", "leaves",
                                        "output",       "weight",       NULL};

const double *
node_numbers(const Document *tree, const char *key, int count, bool is_required)
{
	const Document *array = (is_required ? document_require : document_find)(tree, key);

	if (!array)
		return NULL;
	check_length(array, document_count_numbers(array), count, "node");
	return array->numbers;
}

Tree *
tree_from_arrays(Forest *forest, const Document *object, const char *const keys[3])
{
	int count = document_count_numbers(document_require(object, keys[0]));
	const double *left = node_numbers(object, keys[0], count, true);
	const double *right = node_numbers(object, keys[1], count, true);
	const double *features = node_numbers(object, keys[2], count, true);
	Tree *tree = forest_add_tree(forest, count, 0);

	for (int i = 0; i < count; i++)
	{
		TreeNode *node = &tree->nodes[i];

		work_check_interrupts();
		node->left = document_integer(object, left[i], NO_CHILD, PG_INT32_MAX);
		node->right = document_integer(object, right[i], NO_CHILD, PG_INT32_MAX);
		if (node->left != NO_CHILD)
			node->feature = document_integer(object, features[i], 0, PG_INT32_MAX);
	}
	return tree;
}

/* Each entry is a node's position, and then the categories that go left there. */
static void
read_categories(Tree *tree, const Document *array)
{
	ListCell *cell;

	foreach (cell, array ? document_elements(array, DOCUMENT_ARRAY) : NIL)
	{
		const Document *entry = lfirst(cell);
		int count = document_count_numbers(entry);
		TreeNode *node =
		    &tree->nodes[document_integer(entry, entry->numbers[0], 0, tree->count - 1)];

		if (node->left == NO_CHILD || node->is_categorical)
			document_reject(entry, "must start with a split that no other entry has");
		node->is_categorical = true;
		node->category_count = count - 1;
		node->numbers = entry->numbers + 1;
	}
}

static void
read_leaves(const Forest *forest, Tree *tree, const Document *array)
{
	List *vectors = forest->has_vector_leaves ? document_elements(array, DOCUMENT_ARRAY) : NIL;
	int leaves = 0;

	for (int i = 0; i < tree->count; i++)
		leaves += tree->nodes[i].left == NO_CHILD;
	check_length(array, vectors ? list_length(vectors) : document_count_numbers(array), leaves,
	             "leaf");
	for (int i = 0, leaf = 0; i < tree->count; i++)
	{
		if (tree->nodes[i].left != NO_CHILD)
			continue;

		const Document *vector = vectors ? list_nth(vectors, leaf) : NULL;

		if (vector)
			check_length(vector, document_count_numbers(vector), forest->outputs, "number in base");
		tree->nodes[i].numbers = vector ? vector->numbers : &array->numbers[leaf];
		leaf++;
	}
}

static void
read_tree(Forest *forest, const Document *object)
{
	Tree *tree = tree_from_arrays(forest, object, tree_keys);
	const double *thresholds = node_numbers(object, "threshold", tree->count, true);
	const double *missing_left = node_numbers(object, "missing_left", tree->count, false);
	const double *zero_missing = node_numbers(object, "zero_missing", tree->count, false);
	const Document *output = document_find(object, "output");
	const Document *weight = document_find(object, "weight");

	if (output)
		tree->output = document_integer(output, document_number(output), 0,
		                                forest->has_vector_leaves ? 0 : forest->outputs - 1);
	if (weight)
		tree->weight = document_number(weight);
	for (int i = 0; i < tree->count; i++)
	{
		tree->nodes[i].threshold = thresholds[i];
		tree->nodes[i].missing_goes_left =
		    missing_left && document_integer(object, missing_left[i], 0, 1);
		tree->nodes[i].zero_is_missing =
		    zero_missing && document_integer(object, zero_missing[i], 0, 1);
	}
	read_categories(tree, document_find(object, "categories"));
	read_leaves(forest, tree, document_require(object, "leaves"));
}

Forest
forest_from_document(const Document *object)
{
	const Document *features = document_require(object, "features");
	const Document *base = document_require(object, "base");
	List *trees = model_read_parts(object, "trees", tree_keys);
	Forest forest = {document_integer(features, document_number(features), 1, MAX_FEATURES),
	                 document_integer(base, document_count_numbers(base), 1, MAX_OUTCOMES),
	                 document_choice(document_find(object, "link"), links),
	                 document_choice(document_require(object, "task"), tasks),
	                 document_choice(document_find(object, "combine"), combinations),
	                 document_require(linitial(trees), "leaves")->children != NIL,
	                 document_choice(document_find(object, "precision"), precisions),
	                 base->numbers};
	ListCell *cell;

	foreach (cell, trees)
		read_tree(&forest, lfirst(cell));
	return forest;
}

static double
node_field(const TreeNode *node, int field)
{
	const double fields[] = {
	    node->left,           node->right, node->feature, node->threshold, node->missing_goes_left,
	    node->zero_is_missing};

	return fields[field];
}

/* The last two are left out where they are all 0. */
static void
write_node_arrays(StringInfo text, const Tree *tree)
{
	double *values = WORK_ALLOC(double, tree->count);

	for (int field = 0; field < 6; field++)
	{
		bool is_needed = field < 4;

		for (int i = 0; i < tree->count; i++)
		{
			values[i] = node_field(&tree->nodes[i], field);
			is_needed |= values[i] != 0;
		}
		if (!is_needed)
			continue;
		appendStringInfo(text, "%s\"%s\": ", field == 0 ? "{" : ", ", tree_keys[field]);
		write_numbers(text, "", tree->count, values, 1);
	}
	work_free(values);
}

static void
write_tree(StringInfo text, const Forest *forest, const Tree *tree)
{
	int sets = 0;
	int leaves = 0;

	write_node_arrays(text, tree);
	for (int i = 0; i < tree->count; i++)
	{
		const TreeNode *node = &tree->nodes[i];

		if (!node->is_categorical)
			continue;
		appendStringInfo(text, "%s[%d", sets++ == 0 ? ", \"categories\": [" : ", ", i);
		for (int k = 0; k < node->category_count; k++)
			write_number(text, ", ", node->numbers[k]);
		appendStringInfoChar(text, ']');
	}
	appendStringInfoString(text, sets > 0 ? "]" : "");
	for (const TreeNode *node = tree->nodes; node < tree->nodes + tree->count; node++)
	{
		const char *before = leaves == 0 ? ", \"leaves\": [" : ", ";

		if (node->left == NO_CHILD && forest->has_vector_leaves)
			write_numbers(text, before, forest->outputs, node->numbers, 1);
		else if (node->left == NO_CHILD)
			write_number(text, before, node->numbers[0]);
		leaves += node->left == NO_CHILD;
	}
	appendStringInfoChar(text, ']');
	if (tree->output != 0)
		write_number(text, ", \"output\": ", tree->output);
	if (tree->weight != 1)
		write_number(text, ", \"weight\": ", tree->weight);
	appendStringInfoChar(text, '}');
}

void
forest_write(StringInfo text, const Forest *forest)
{
	appendStringInfo(text,
	                 ", \"features\": %d, \"task\": \"%s\", \"link\": \"%s\", \"combine\": \"%s\", "
	                 "\"precision\": \"%s\"",
	                 forest->features, tasks[forest->has_classes], links[forest->link],
	                 combinations[forest->is_average], precisions[forest->rounds_features]);
	write_numbers(text, ", \"base\": ", forest->outputs, forest->base, 1);
	for (int i = 0; i < forest->count; i++)
	{
		appendStringInfoString(text, i == 0 ? ", \"trees\": [" : ", ");
		write_tree(text, forest, &forest->trees[i]);
	}
	appendStringInfoChar(text, ']');
}
