#include "postgres.h"

#include <math.h>

#include "utils/float.h"

#include "core/base/work.h"
#include "model/model.h"
#include "pg/json.h"
#include "pg/settings.h"

#define MAX_DETAILS_BYTES (1024 * 1024)

void
model_check_version(double version)
{
	if (version != MODEL_VERSION)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("the model has format version %s, but this release reads version %d",
		               float8out_internal(version), MODEL_VERSION));
}

static void
check_count(int64 count, const char *what, int most)
{
	if (count < 1 || count > most)
		ereport(
		    ERROR,
		    errcode(count < 1 ? ERRCODE_INVALID_PARAMETER_VALUE : ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		    errmsg("a model must have 1 to %d %s, but this one has %lld", most, what,
		           (long long) count));
}

void
model_check_shape(ModelKind kind, int64 parts, int64 outcomes, int64 features)
{
	check_count(parts, model_ops(kind)->parts_name, model_ops(kind)->max_parts);
	check_count(outcomes, "outcomes", MAX_OUTCOMES);
	check_count(features, "features", MAX_FEATURES);

	Model shape = {.kind = kind, .parts = parts, .outcomes = outcomes, .features = features};

	check_count((int64) model_number_count(&shape), "numbers", MODEL_MAX_NUMBERS);
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

static void
check_names(List *names, const char *key, int expected, const char *what)
{
	if (names != NIL && list_length(names) != expected)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("the number of names in %s is %d, but the number of %s is %d", key,
		               list_length(names), what, expected),
		        errhint("Give a name for each position, in order."));

	List *sorted = list_copy(names);

	list_sort(sorted, compare_names);
	for (int i = 1; i < list_length(sorted); i++)
		if (strcmp(list_nth(sorted, i - 1), list_nth(sorted, i)) == 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("%s has \"%s\" twice", key, (char *) list_nth(sorted, i)),
			        errhint("Give each name once."));
	list_free(sorted);
}

void
model_check_names(const ModelDetails *details, int outcomes, int features)
{
	check_names(details->outcomes, "outcomes", outcomes, "outcomes");
	check_names(details->feature_names, "feature_names", features, "features");
}

static void
add_names(JsonBuilder *json, const char *key, List *names)
{
	if (names == NIL)
		return;
	json_open_array(json, key);
	for (int i = 0; i < list_length(names); i++)
		json_add_text(json, NULL, list_nth(names, i));
	json_close_array(json);
}

static Jsonb *
pack_details(const ModelDetails *details)
{
	JsonBuilder json = {0};

	json_open_object(&json, NULL);
	add_names(&json, "outcomes", details->outcomes);
	add_names(&json, "feature_names", details->feature_names);
	if (details->training && !JB_ROOT_IS_OBJECT(details->training))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("a model's training must be a JSON object"));
	if (details->training)
		json_add_jsonb(&json, "training", details->training);
	json_close_object(&json);

	Jsonb *packed = json_finish(&json);

	if (VARSIZE(packed) > MAX_DETAILS_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("a model's names and training description cannot exceed 1 MB"));
	return packed;
}

Model *
model_new(ModelKind kind, int64 parts, int64 outcomes, int64 features, const ModelDetails *details)
{
	model_check_shape(kind, parts, outcomes, features);
	model_check_names(details, (int) outcomes, (int) features);

	Model header = {0, MODEL_VERSION, kind, outcomes, features, parts};
	Jsonb *packed = pack_details(details);
	size_t size = sizeof(Model) + (model_number_count(&header) + MODEL_PADDING) * sizeof(double) +
	              VARSIZE(packed);
	Model *model = work_zero(palloc(size), size);

	*model = header;
	SET_VARSIZE(model, size);
	memcpy(model_details(model), packed, VARSIZE(packed));
	return model;
}

Model *
model_finish(Model *model)
{
	size_t count = model_number_count(model);

	for (size_t i = 0; i < count; i++)
	{
		if (!isfinite(model->numbers[i]))
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			        errmsg("a model must hold finite numbers, but this one has %s",
			               float8out_internal(model->numbers[i])));
		model->numbers[i] += 0.0;
	}
	model_ops(model->kind)->finish(model);
	model_assert_layout(model);
	return model;
}

JsonbContainer *
model_detail(const Model *model, const char *key)
{
	JsonbValue value;

	if (!getKeyJsonValueFromContainer(&model_details(model)->root, key, (int) strlen(key), &value))
		return NULL;
	return value.val.binary.data;
}
