/* ef_import: another library's file, with the names that it lacks, as a forest. */
#include "postgres.h"

#include "utils/builtins.h"

#include "import/import.h"
#include "model/encoder.h"
#include "pg/arguments.h"
#include "pg/hints.h"
#include "pg/job.h"
#include "pg/json.h"
#include "pg/options.h"

static const char *const formats[] = {"xgboost", "lightgbm", NULL};
static Imported (*const readers[])(const char *, int) = {import_xgboost, import_lightgbm};
static const char *const keys[] = {"feature_names", "outcomes", "categories", "one_hot",
                                   "sparse",        "rounds",   NULL};

static int
find_format(const char *name)
{
	for (int i = 0; formats[i]; i++)
		if (pg_strcasecmp(name, formats[i]) == 0)
			return i;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("format must be xgboost or lightgbm, but is %s", quoted_name(name)),
	        errhint("For scikit-learn, cast the text of its export function to ef_forest."));
}

/* New names go by position, so a known one in another place would swap two features. */
static List *
feature_names_of(const Imported *imported, const Options *options)
{
	List *names = options_names(options, "feature_names");

	model_check_names(&(ModelDetails){.feature_names = imported->feature_names}, 0,
	                  imported->forest.features);
	model_check_names(&(ModelDetails){.feature_names = names}, 0, imported->forest.features);
	for (int i = 0; i < list_length(names); i++)
		for (int stored = 0; stored < list_length(imported->feature_names); stored++)
			if (stored != i &&
			    strcmp(list_nth(names, i), list_nth(imported->feature_names, stored)) == 0)
				ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				        errmsg("options.feature_names has \"%s\" in position %d, but the model has "
				               "it in position %d",
				               (char *) list_nth(names, i), i + 1, stored + 1));
	return names ? names : imported->feature_names;
}

static Jsonb *
categories_of(const Imported *imported, List *names, const Options *options)
{
	JsonbValue *given = options_find(options, "categories");
	JsonBuilder json = {};

	if (given && (given->type != jbvBinary || !JsonContainerIsObject(given->val.binary.data)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("options.categories must be a JSON object"));
	if (imported->unplaced_lists > (given ? (int) JsonContainerSize(given->val.binary.data) : 0))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("the model lists the categories of %d columns, but not which columns those are",
		           imported->unplaced_lists),
		    errdetail("That happens with ordered categories, and with codes beside categories."),
		    errhint("Give each column's categories, in their order, in the option categories."));
	json_open_object(&json, NULL);
	for (int i = 0; i < list_length(names); i++)
	{
		if (!imported->categories[i] && !imported->lacks_categories[i])
			continue;
		json_open_array(&json, list_nth(names, i));
		for (int code = 0; code < list_length(imported->categories[i]); code++)
			json_add_text(&json, NULL, list_nth(imported->categories[i], code));
		json_close_array(&json);
	}
	json_close_object(&json);

	Jsonb *stored = json_finish(&json);

	return given ? DatumGetJsonbP(DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(stored),
	                                                  JsonbPGetDatum(JsonbValueToJsonb(given))))
	             : stored;
}

/* Whether a split on this feature sends the codes from 0 to `last` left and others right. */
static bool
splits_past_code(const Forest *forest, int feature, int last)
{
	for (const Tree *tree = forest->trees; tree < forest->trees + forest->count; tree++)
		for (const TreeNode *node = tree->nodes; node < tree->nodes + tree->count; node++)
		{
			work_check_interrupts();
			if (node->left == NO_CHILD || node->feature != feature)
				continue;
			/* A split that only sets the missing apart can have any high threshold. */
			if (!node->is_categorical && node->missing_goes_left && node->threshold >= last)
				return true;
			for (int i = 0; i < node->category_count; i++)
				if (node->numbers[i] > last)
					return true;
		}
	return false;
}

static void
check_given_categories(const Forest *forest, List *names, const Options *options)
{
	JsonbValue *given = options_find(options, "categories");
	JsonbValue list;

	for (int i = 0; given && i < list_length(names); i++)
	{
		const char *name = list_nth(names, i);

		if (getKeyJsonValueFromContainer(given->val.binary.data, name, (int) strlen(name), &list) &&
		    list.type == jbvBinary &&
		    splits_past_code(forest, i, (int) JsonContainerSize(list.val.binary.data) - 1))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("options.categories.%s has fewer names than the model has codes", name),
			        errhint("List every category that it was trained on, in the order of their "
			                "codes."));
	}
}

/*
 * To XGBoost the zeros of a sparse matrix are missing, and its file does not say that it had one.
 * But only then does a split on an indicator send 0 and 1 the same way.
 */
static bool
was_sparse(const Forest *forest, const ModelDetails *details)
{
	bool *is_indicator = WORK_ALLOC(bool, forest->features);

	for (int i = 0; i < list_length(details->feature_names); i++)
		is_indicator[i] =
		    one_hot_column(details->one_hot, list_nth(details->feature_names, i)) >= 0;
	for (const Tree *tree = forest->trees; tree < forest->trees + forest->count; tree++)
		for (const TreeNode *node = tree->nodes; node < tree->nodes + tree->count; node++)
			if (node->left != NO_CHILD && !node->is_categorical && node->feature >= 0 &&
			    node->feature < forest->features && is_indicator[node->feature] &&
			    (node->threshold < 0 || node->threshold >= 1))
				return true;
	return false;
}

static void
make_zeros_missing(Forest *forest)
{
	for (const Tree *tree = forest->trees; tree < forest->trees + forest->count; tree++)
		for (int i = 0; i < tree->count; i++)
			tree->nodes[i].zero_is_missing = true;
}

static Jsonb *
describe(const Imported *imported, const char *format)
{
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	json_add_text(&json, "imported_from", format);
	json_add_text(&json, "objective", imported->objective);
	json_add_integer(&json, "rounds", imported->rounds);
	json_close_object(&json);
	return json_finish(&json);
}

PG_FUNCTION_INFO_V1(ef_import);
Datum
ef_import(PG_FUNCTION_ARGS)
{
	Job job = job_begin();
	int format = find_format(argument_text(fcinfo, 0, "format"));
	Options options = options_open(&PG_GETARG_JSONB_P(2)->root, "options", keys);
	Imported imported = readers[format](argument_text(fcinfo, 1, "model"),
	                                    (int) options_integer(&options, "rounds", 0, 1, MAX_TREES));
	ModelDetails details = {
	    options_names(&options, "outcomes"), feature_names_of(&imported, &options),
	    describe(&imported, formats[format]), .one_hot = options_names(&options, "one_hot")};

	details.categories = categories_of(&imported, details.feature_names, &options);
	check_given_categories(&imported.forest, details.feature_names, &options);
	if (readers[format] == import_xgboost &&
	    options_boolean(&options, "sparse", was_sparse(&imported.forest, &details)))
		make_zeros_missing(&imported.forest);
	/* Both libraries number their classes from 0. */
	if (imported.forest.has_classes && details.outcomes == NIL)
		for (int i = 0; i < forest_outcomes(&imported.forest); i++)
			details.outcomes = lappend(details.outcomes, psprintf("%d", i));
	return job_end_with(&job, model_finish(forest_to_model(&imported.forest, &details)));
}
