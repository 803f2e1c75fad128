/*
 * XGBoost's JSON. It rounds features to single precision, and goes left if one is under the
 * threshold. A category in a split's list goes right. Its base score is on the scale of the scores.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"
#include "import/import.h"
#include "model/forest_text.h"
#include "model/numbers.h"
#include "pg/hints.h"
#include "pg/text.h"
#include "reading/spelling.h"

#define NEWEST_MAJOR_VERSION 3

/* How near to 0 or 1 XGBoost lets a base score be. */
#define MIN_BASE_CHANCE 1e-6F

static const struct
{
	const char *name;
	Link link;
	bool has_classes;
} objectives[] = {{"binary:logistic", LINK_LOGISTIC, true},
                  {"multi:softprob", LINK_SOFTMAX, true},
                  {"multi:softmax", LINK_SOFTMAX, true},
                  {"reg:logistic", LINK_LOGISTIC},
                  {"binary:logitraw"},
                  {"reg:squarederror"},
                  {"reg:linear"},
                  {"reg:squaredlogerror"},
                  {"reg:pseudohubererror"},
                  {"reg:absoluteerror"},
                  {"reg:quantileerror"},
                  {"rank:pairwise"},
                  {"rank:ndcg"},
                  {"rank:map"},
                  {"count:poisson", LINK_EXP},
                  {"reg:gamma", LINK_EXP},
                  {"reg:tweedie", LINK_EXP},
                  {"survival:cox", LINK_EXP},
                  {"survival:aft", LINK_EXP}};

/* It writes NaN and Infinity, which JSON lacks. Both become a number that is too large. */
static char *
as_strict_json(const char *text)
{
	StringInfoData json;
	bool in_string = false;

	initStringInfo(&json);
	for (const char *at = text; *at; at++)
	{
		size_t plain = strcspn(at, in_string ? "\"\\" : "\"NI");
		bool is_nan = strncmp(at + plain, "NaN", strlen("NaN")) == 0;

		work_check_interrupts();
		appendBinaryStringInfo(&json, at, (int) plain);
		at += plain;
		if (*at == '\0')
			break;
		if (is_nan || strncmp(at, "Infinity", strlen("Infinity")) == 0)
		{
			appendStringInfoString(&json, "1E999");
			at += strlen(is_nan ? "NaN" : "Infinity") - 1;
			continue;
		}
		in_string ^= *at == '"';
		if (*at == '\\' && at[1])
			appendStringInfoChar(&json, *at++);
		appendStringInfoChar(&json, *at);
	}
	return json.data;
}

/* Its parameters are numbers inside strings. */
static int
parameter(const Document *object, const char *key, int fallback)
{
	const Document *value = object ? document_find(object, key) : NULL;
	double number = NAN;

	if (value && !parse_number(document_string(value), &number))
		document_reject(value, "must hold a number");
	return value ? document_integer(value, number, 0, PG_INT32_MAX - 1) : fallback;
}

static const char *
name_in(const Document *object)
{
	return document_string(document_require(object, "name"));
}

static int
array_length(const Document *array)
{
	return array ? array->number_count + list_length(array->children) : 0;
}

static void
read_objective(Imported *imported, const char *name)
{
	Forest *forest = &imported->forest;
	size_t i = 0;

	while (i < lengthof(objectives) && strcmp(objectives[i].name, name) != 0)
		i++;
	if (i == lengthof(objectives))
		reject_unsupported(psprintf("XGBoost's objective %s", quoted_name(name)));
	if (strcmp(name, "reg:quantileerror") == 0 && forest->outputs > 1)
		reject_unsupported("several quantiles in one model");
	imported->objective = objectives[i].name;
	forest->link = objectives[i].link;
	/* Several logistic outputs are labels of their own, and not rival classes. */
	forest->has_classes =
	    objectives[i].has_classes && (forest->link == LINK_SOFTMAX || forest->outputs == 1);
}

static void
read_base(Forest *forest, const Document *value)
{
	const char *text = document_string(value);
	const Document *list = document_parse(text[0] == '[' ? text : psprintf("[%s]", text));

	if (document_count_numbers(list) != 1)
		check_length(value, list->number_count, forest->outputs, "output");
	for (int i = 0; i < forest->outputs; i++)
	{
		float score = (float) list->numbers[list->number_count > 1 ? i : 0];

		if (forest->link == LINK_LOGISTIC)
			forest->base[i] =
			    -logf(1 / fminf(fmaxf(score, MIN_BASE_CHANCE), 1 - MIN_BASE_CHANCE) - 1);
		else
			forest->base[i] = forest->link == LINK_EXP ? logf(score) : score;
	}
}

static void
read_sets(Tree *tree, const Document *object)
{
	const Document *nodes = document_find(object, "categories_nodes");
	const Document *all = document_find(object, "categories");
	int count = array_length(nodes) > 0 ? document_count_numbers(nodes) : 0;
	const double *starts =
	    count > 0 ? node_numbers(object, "categories_segments", count, true) : NULL;
	const double *sizes = count > 0 ? node_numbers(object, "categories_sizes", count, true) : NULL;

	for (int i = 0; i < count; i++)
	{
		TreeNode *node =
		    &tree->nodes[document_integer(nodes, nodes->numbers[i], 0, tree->count - 1)];
		int start = document_integer(object, starts[i], 0, all ? all->number_count : 0);
		int size = document_integer(object, sizes[i], 0, all ? all->number_count - start : 0);

		if (node->left != NO_CHILD && !node->is_categorical)
			*node = (TreeNode){node->right,
			                   node->left,
			                   node->feature,
			                   !node->missing_goes_left,
			                   false,
			                   true,
			                   size,
			                   0,
			                   size > 0 ? all->numbers + start : NULL};
	}
}

static Tree *
read_tree(Forest *forest, const Document *object)
{
	if (parameter(document_find(object, "tree_param"), "size_leaf_vector", 1) > 1)
		reject_unsupported("XGBoost's multi_strategy \"multi_output_tree\"");

	Tree *tree = tree_from_arrays(
	    forest, object, (const char *[]){"left_children", "right_children", "split_indices"});
	double *conditions = (double *) node_numbers(object, "split_conditions", tree->count, true);
	const Document *defaults = document_require(object, "default_left");

	/* Versions before 1.6 write booleans. */
	check_length(defaults, Max(defaults->number_count, list_length(defaults->children)),
	             tree->count, "node");
	for (int i = 0; i < tree->count; i++)
	{
		TreeNode *node = &tree->nodes[i];

		node->missing_goes_left = defaults->number_count == tree->count
		                              ? defaults->numbers[i] != 0
		                              : ((Document *) list_nth(defaults->children, i))->is_true;
		/* Features are rounded into single precision's range, so beyond it all go one way. */
		node->threshold = fmax(nextafterf((float) conditions[i], -INFINITY), -DBL_MAX);
		if (conditions[i] > FLT_MAX)
			node->threshold = DBL_MAX;
		conditions[i] = (float) conditions[i];
		node->numbers = &conditions[i];
	}
	read_sets(tree, object);
	return tree;
}

/* As XGBoost's scikit-learn estimators do, it stops at the best round. */
static int
rounds_to_use(const Document *attributes, int wanted, int rounds)
{
	int best = parameter(attributes, "best_iteration", rounds - 1) + 1;

	if (wanted > 0 || best >= rounds)
		return check_rounds(wanted, rounds);
	ereport(
	    NOTICE,
	    errmsg("using the first %d of %d rounds, up to the model's best_iteration", best, rounds),
	    errhint("Booster.predict() uses all of them: for that, set the option rounds to %d.",
	            rounds));
	return best;
}

static void
read_trees(Imported *imported, const Document *booster, const Document *attributes, int wanted)
{
	bool is_dart = strcmp(name_in(booster), "dart") == 0;

	if (!is_dart && strcmp(name_in(booster), "gbtree") != 0)
		reject_unsupported(psprintf("XGBoost's booster %s", quoted_name(name_in(booster))));

	const Document *model =
	    document_require(is_dart ? document_require(booster, "gbtree") : booster, "model");
	const Document *drops =
	    is_dart ? document_require(booster, "weight_drop") : document_find(model, "weight_drop");
	List *trees = document_elements(document_require(model, "trees"), DOCUMENT_OBJECT);
	const double *outputs = node_numbers(model, "tree_info", list_length(trees), true);
	int best = parameter(attributes, "best_iteration", 0) + 1;
	/* Versions before 1.6 say how many trees a round has only by the best one's. */
	int parallel = parameter(document_find(model, "gbtree_model_param"), "num_parallel_tree",
	                         parameter(attributes, "best_ntree_limit", best) / best);
	int64 in_round = (int64) Max(parallel, 1) * imported->forest.outputs;

	imported->rounds =
	    rounds_to_use(attributes, wanted, (int) ((list_length(trees) + in_round - 1) / in_round));
	for (int i = 0; i < Min(imported->rounds * in_round, list_length(trees)); i++)
	{
		Tree *tree = read_tree(&imported->forest, list_nth(trees, i));

		tree->output = document_integer(model, outputs[i], 0, imported->forest.outputs - 1);
		if (drops && i < drops->number_count)
			tree->weight = (float) drops->numbers[i];
	}
}

/* Strings are the UTF-8 bytes of all of them, with their offsets. */
static List *
read_category_names(const Document *column)
{
	const Document *values = document_require(column, "values");
	const Document *offsets = document_find(column, "offsets");
	List *names = NIL;

	for (int i = 0; offsets && i + 1 < offsets->number_count; i++)
	{
		int start = document_integer(offsets, offsets->numbers[i], 0, values->number_count);
		int length =
		    document_integer(offsets, offsets->numbers[i + 1], start, values->number_count) - start;
		char *name = WORK_ALLOC(char, length + 1);

		for (int k = 0; k < length; k++)
			name[k] = (char) document_integer(values, values->numbers[start + k], PG_INT8_MIN,
			                                  PG_UINT8_MAX);
		if (!pg_verify_mbstr(PG_UTF8, name, length, true))
			return NIL;
		names = lappend(names, pg_any_to_server(name, length, PG_UTF8));
	}
	/* Some versions count characters in place of bytes, and so store names that are cut short. */
	for (int i = 0; offsets && i < values->number_count; i++)
		if (values->numbers[i] < 0 || values->numbers[i] > PG_INT8_MAX)
			return NIL;
	return offsets ? names : category_names(values);
}

static void
read_features(Imported *imported, const Document *learner)
{
	const Document *names = document_find(learner, "feature_names");
	const Document *types = document_find(learner, "feature_types");
	const Document *model = document_require(learner, "gradient_booster");

	model = document_require(
	    document_find(model, "gbtree") ? document_find(model, "gbtree") : model, "model");

	const Document *cats =
	    document_find(model, "cats") ? document_find(document_find(model, "cats"), "enc") : NULL;
	List *columns = array_length(cats) > 0 ? document_elements(cats, DOCUMENT_OBJECT) : NIL;
	List *kinds = types ? category_names(types) : NIL;

	imported->feature_names = names ? category_names(names) : NIL;
	for (int i = 0; i < Min(list_length(kinds), imported->forest.features); i++)
	{
		if (strcmp(list_nth(kinds, i), "c") != 0)
			continue;
		if (i < list_length(columns))
			imported->categories[i] = read_category_names(list_nth(columns, i));
		imported->lacks_categories[i] = imported->categories[i] == NIL;
	}
}

static void
check_supported(const Document *root, const Document *attributes)
{
	const Document *version = document_require(root, "version");
	const Document *estimator = attributes ? document_find(attributes, "scikit_learn") : NULL;
	const char *missing = estimator ? strstr(document_string(estimator), "\"missing\": ") : NULL;

	if (document_count_numbers(version) > 0 && version->numbers[0] > NEWEST_MAJOR_VERSION)
		reject_unsupported(psprintf("XGBoost %g", version->numbers[0]));
	if (missing && !strchr("Nn", missing[strlen("\"missing\": ")]))
		reject_unsupported("a number as XGBoost's \"missing\"");
}

Imported
import_xgboost(const char *text, int rounds)
{
	if (*skip_spaces(text) != '{')
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		        errmsg("the model is not XGBoost's JSON"),
		        errhint("Write it with save_model(), to a file whose name ends in .json."));

	const Document *root = document_parse(as_strict_json(skip_spaces(text)));
	const Document *learner = document_require(root, "learner");
	const Document *shape = document_require(learner, "learner_model_param");
	const Document *attributes = document_find(learner, "attributes");
	int classes = parameter(shape, "num_class", 0);
	int targets = parameter(shape, "num_target", 1);
	Imported imported = imported_begin(parameter(shape, "num_feature", 0), Max(classes, targets));

	check_supported(root, attributes);
	imported.forest.rounds_features = true;
	read_objective(&imported, name_in(document_require(learner, "objective")));
	read_base(&imported.forest, document_require(shape, "base_score"));
	read_trees(&imported, document_require(learner, "gradient_booster"), attributes, rounds);
	read_features(&imported, learner);
	return imported;
}
