/*
 * LightGBM's text: blocks of key=value lines, a header and then one for each tree. A tree's arrays
 * are over its splits, and a child under 0 is the complement of a leaf.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"
#include "import/import.h"
#include "pg/hints.h"
#include "reading/spelling.h"

/* The bits of a split's decision_type, and above them what it takes for missing. */
#define IS_CATEGORICAL 1
#define DEFAULT_IS_LEFT 2
#define MISSING_SHIFT 2

enum
{
	MISSING_NONE,
	MISSING_ZERO,
	MISSING_NAN
};

static const struct
{
	const char *name;
	Link link;
	bool has_classes;
} objectives[] = {{"binary", LINK_LOGISTIC, true},
                  {"multiclass", LINK_SOFTMAX, true},
                  {"multiclassova", LINK_LOGISTIC, true},
                  {"regression"},
                  {"regression_l1"},
                  {"huber"},
                  {"fair"},
                  {"quantile"},
                  {"mape"},
                  {"lambdarank"},
                  {"rank_xendcg"},
                  {"poisson", LINK_EXP},
                  {"gamma", LINK_EXP},
                  {"tweedie", LINK_EXP},
                  {"cross_entropy", LINK_LOGISTIC},
                  {"cross_entropy_lambda", LINK_SOFTPLUS}};

/* Some of the file's lines. */
typedef struct LineBlock
{
	List *lines;
	int first;
	int end;
} LineBlock;

[[noreturn]] static void
reject_line(const LineBlock *block, const char *key, const char *complaint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
	        errmsg("invalid LightGBM model: %s %s, in the block from line %d", key, complaint,
	               block->first + 1));
}

static List *
split_at(const char *text, const char *marks)
{
	List *parts = NIL;
	char *rest = pstrdup(text);

	while (rest)
	{
		work_check_interrupts();
		parts = lappend(parts, rest);
		rest += strcspn(rest, marks);
		if (*rest == '\0')
			break;
		/* A Windows line end is one mark. */
		if (rest[0] == '\r' && rest[1] == '\n')
			*rest++ = '\0';
		*rest++ = '\0';
	}
	return parts;
}

/* What follows `start` in the first line that has it, or NULL. */
static const char *
find_line(const LineBlock *block, const char *start)
{
	for (int i = block->first; i < block->end; i++)
		if (strncmp(list_nth(block->lines, i), start, strlen(start)) == 0)
			return (char *) list_nth(block->lines, i) + strlen(start);
	return NULL;
}

static const char *
require_line(const LineBlock *block, const char *key)
{
	const char *value = find_line(block, psprintf("%s=", key));

	if (!value)
		reject_line(block, key, "is missing");
	return value;
}

static double *
read_array(const LineBlock *block, const char *key, int count)
{
	const char *at = count > 0 ? require_line(block, key) : "";

	if (strlen(at) < (size_t) count)
		reject_line(block, key, psprintf("must have %d numbers", count));

	double *numbers = WORK_ALLOC(double, count);
	char *end;

	for (int i = 0; i < count; i++, at = end)
	{
		work_check_interrupts();
		numbers[i] = strtod(at, &end);
		if (end == at || isnan(numbers[i]) || (i == count - 1 && *skip_spaces(end)))
			reject_line(block, key, psprintf("must have %d numbers", count));
	}
	return numbers;
}

static int64
whole(const LineBlock *block, const char *key, double number, int64 lowest, int64 highest)
{
	if (!(number >= (double) lowest && number <= (double) highest && number == floor(number)))
		reject_line(block, key, psprintf("has %g, which is out of range", number));
	return (int64) number;
}

static int
read_count(const LineBlock *block, const char *key, int lowest)
{
	return (int) whole(block, key, *read_array(block, key, 1), lowest, MODEL_MAX_NUMBERS);
}

/* Each set is some 32-bit words with a bit for each category. */
static void
read_sets(const LineBlock *block, Tree *tree, int splits)
{
	int sets = read_count(block, "num_cat", 0);
	const double *starts = read_array(block, "cat_boundaries", sets > 0 ? sets + 1 : 0);
	int words =
	    sets > 0 ? (int) whole(block, "cat_boundaries", starts[sets], 0, MODEL_MAX_NUMBERS) : 0;
	const double *bits = read_array(block, "cat_threshold", words);

	for (TreeNode *node = tree->nodes; node < tree->nodes + splits; node++)
	{
		if (!node->is_categorical)
			continue;

		int64 set = whole(block, "threshold", node->threshold, 0, sets - 1);
		int64 start = whole(block, "cat_boundaries", starts[set], 0, words);
		int64 count = 32 * (whole(block, "cat_boundaries", starts[set + 1], start, words) - start);
		double *categories = WORK_ALLOC(double, count);

		for (int64 i = 0; i < count; i++)
			if (whole(block, "cat_threshold", bits[start + i / 32], 0, PG_UINT32_MAX) >> i % 32 & 1)
				categories[node->category_count++] = (double) i;
		node->numbers = work_resize(categories, node->category_count, sizeof(double));
	}
}

static void
set_rule(TreeNode *node, int decision, double threshold)
{
	int missing = decision >> MISSING_SHIFT;

	node->is_categorical = decision & IS_CATEGORICAL;
	node->threshold = fmin(fmax(threshold, -DBL_MAX), DBL_MAX);
	if (node->is_categorical)
		return;
	node->zero_is_missing = missing == MISSING_ZERO;
	/* Where the training rows had none, a missing value is read as 0. */
	node->missing_goes_left = missing == MISSING_NONE ? threshold >= 0 : decision & DEFAULT_IS_LEFT;
	/* So is any that is nearly 0, and those must all go one way. */
	if (fabs(threshold) <= NEARLY_ZERO)
		node->threshold = threshold >= 0 ? NEARLY_ZERO : nextafter(-NEARLY_ZERO, -1);
}

static int
child_of(const LineBlock *block, double child, int splits)
{
	int position = (int) whole(block, "a child", child, ~splits, splits - 1);

	return position < 0 ? splits + ~position : position;
}

static void
read_tree(Forest *forest, const LineBlock *block, double sigmoid)
{
	int splits = read_count(block, "num_leaves", 1) - 1;
	double *values = read_array(block, "leaf_value", splits + 1);
	const double *features = read_array(block, "split_feature", splits);
	const double *thresholds = read_array(block, "threshold", splits);
	const double *decisions = read_array(block, "decision_type", splits);
	const double *left = read_array(block, "left_child", splits);
	const double *right = read_array(block, "right_child", splits);
	Tree *tree = forest_add_tree(forest, 2 * splits + 1, forest->count % forest->outputs);

	if (find_line(block, "is_linear=1"))
		reject_unsupported("LightGBM's linear_tree");
	for (int i = 0; i < splits; i++)
	{
		tree->nodes[i] =
		    (TreeNode){child_of(block, left[i], splits), child_of(block, right[i], splits),
		               (int) whole(block, "split_feature", features[i], 0, forest->features - 1)};
		set_rule(&tree->nodes[i],
		         (int) whole(block, "decision_type", decisions[i], 0,
		                     ((MISSING_NAN + 1) << MISSING_SHIFT) - 1),
		         thresholds[i]);
	}
	for (int i = 0; i <= splits; i++)
	{
		values[i] *= sigmoid;
		tree->nodes[splits + i] = (TreeNode){NO_CHILD, NO_CHILD, .numbers = &values[i]};
	}
	read_sets(block, tree, splits);
}

/* Returns what the margins are multiplied by. */
static double
read_objective(Imported *imported, const LineBlock *header)
{
	const char *line = find_line(header, "objective=");
	const char *name = line ? linitial(split_at(line, " ")) : "custom";
	const char *sigmoid = line ? strstr(line, " sigmoid:") : NULL;
	size_t i = 0;

	while (i < lengthof(objectives) && strcmp(objectives[i].name, name) != 0)
		i++;
	if (i == lengthof(objectives))
		reject_unsupported(psprintf("LightGBM's objective %s", quoted_name(name)));
	imported->objective = objectives[i].name;
	imported->forest.link = line && strstr(line, " sqrt") && objectives[i].link == LINK_IDENTITY
	                            ? LINK_SQUARE
	                            : objectives[i].link;
	imported->forest.has_classes = objectives[i].has_classes;
	imported->forest.is_average = find_line(header, "average_output") != NULL;
	return sigmoid ? strtod(sigmoid + strlen(" sigmoid:"), NULL) : 1;
}

/* A feature of numbers has its range in brackets, one of categories their codes, and an unused one
 * neither. */
static List *
categorical_features(const LineBlock *file, int features)
{
	List *infos = split_at(require_line(file, "feature_infos"), " ");
	const char *declared = find_line(file, "[categorical_feature: ");
	List *positions = NIL;
	ListCell *cell;

	for (int i = 0; i < Min(list_length(infos), features); i++)
		if (*(char *) list_nth(infos, i) != '[' && strcmp(list_nth(infos, i), "none") != 0)
			positions = lappend_int(positions, i);
	foreach (cell, declared ? split_at(declared, ",]") : NIL)
	{
		double position;

		if (parse_number(lfirst(cell), &position) && position >= 0 && position < features)
			positions = list_append_unique_int(positions, (int) position);
	}
	list_sort(positions, list_int_cmp);
	return positions;
}

/* pandas's lists are in the order of its columns of categories, of which LightGBM takes the ordered
 * ones for numbers. */
static void
read_categories(Imported *imported, const LineBlock *file)
{
	const char *json = find_line(file, "pandas_categorical:");
	const Document *root = json ? document_parse(json) : NULL;
	List *lists = root && root->children ? document_elements(root, DOCUMENT_ARRAY) : NIL;
	List *features = lists ? categorical_features(file, imported->forest.features) : NIL;

	if (list_length(features) != list_length(lists))
		imported->unplaced_lists = list_length(lists);
	else
		for (int i = 0; i < list_length(lists); i++)
			imported->categories[list_nth_int(features, i)] = category_names(list_nth(lists, i));
}

/* It ends before the next tree, or where they all do. */
static LineBlock
block_from(List *lines, int first)
{
	LineBlock block = {lines, first, first + 1};

	while (block.end < list_length(lines) &&
	       strncmp(list_nth(lines, block.end), "Tree=", strlen("Tree=")) != 0 &&
	       strcmp(list_nth(lines, block.end), "end of trees") != 0)
		block.end++;
	if (block.end >= list_length(lines))
		reject_line(&block, "\"end of trees\"", "is missing, so the file was cut short");
	return block;
}

Imported
import_lightgbm(const char *text, int rounds)
{
	List *lines = split_at(skip_spaces(text), "\r\n");

	if (strcmp(linitial(lines), "tree") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		        errmsg("the model is not LightGBM's text"),
		        errhint("Write it with save_model() or model_to_string(), and keep its lines."));

	LineBlock header = block_from(lines, 0);
	const char *version = require_line(&header, "version");
	Imported imported = imported_begin(read_count(&header, "max_feature_idx", 0) + 1,
	                                   read_count(&header, "num_tree_per_iteration", 1));
	Forest *forest = &imported.forest;
	double sigmoid = read_objective(&imported, &header);

	if (strcmp(version, "v3") != 0 && strcmp(version, "v4") != 0)
		reject_unsupported(psprintf("LightGBM's format %s", quoted_name(version)));
	for (LineBlock block = header; strcmp(list_nth(lines, block.end), "end of trees") != 0;)
	{
		block = block_from(lines, block.end);
		read_tree(forest, &block, sigmoid);
	}
	if (forest->count % forest->outputs != 0)
		reject_line(&header, "num_tree_per_iteration", "does not divide the number of trees");
	imported.rounds = check_rounds(rounds, forest->count / forest->outputs);
	forest->count = imported.rounds * forest->outputs;
	imported.feature_names = split_at(require_line(&header, "feature_names"), " ");
	read_categories(&imported, &(LineBlock){lines, 0, list_length(lines)});
	return imported;
}
