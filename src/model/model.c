#include "postgres.h"

#include <math.h>

#include "utils/float.h"
#include "utils/fmgrprotos.h"

#include "core/base/work.h"
#include "model/model.h"
#include "pg/json.h"
#include "pg/settings.h"

#define MAX_DETAILS_BYTES (1024 * 1024)

void
model_check_version(ModelKind kind, double version)
{
	int newest = model_ops(kind)->newest_version;

	if (version != MODEL_VERSION && version != newest)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("the model has format version %s, but this release reads up to version %d",
		               float8out_internal(version), newest));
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

	if (!model_is_sealed(&shape))
		check_count((int64) model_number_count(&shape), "numbers", MODEL_MAX_NUMBERS);
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	work_check_interrupts();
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

static bool
has_name(List *names, const char *name)
{
	for (int i = 0; i < list_length(names); i++)
		if (strcmp(list_nth(names, i), name) == 0)
			return true;
	return false;
}

static void
check_categories(Jsonb *categories, List *feature_names)
{
	JsonbIterator *iterator = JsonbIteratorInit(&categories->root);
	JsonbValue value;

	if (JsonbIteratorNext(&iterator, &value, true) != WJB_BEGIN_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("a model's categories must be a JSON object"));
	while (JsonbIteratorNext(&iterator, &value, true) == WJB_KEY)
	{
		char *feature = pnstrdup(value.val.string.val, value.val.string.len);
		char *key = psprintf("categories.%s", feature);

		work_check_interrupts();
		if (!has_name(feature_names, feature))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("categories has \"%s\", which is not among feature_names", feature));
		JsonbIteratorNext(&iterator, &value, true);

		List *names = value.type == jbvBinary ? model_names(value.val.binary.data) : NIL;

		if (value.type != jbvBinary || !JsonContainerIsArray(value.val.binary.data) ||
		    list_length(names) != (int) JsonContainerSize(value.val.binary.data))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("%s must be an array of strings or numbers", key));
		check_names(names, key, list_length(names), "");
	}
}

void
model_check_names(const ModelDetails *details, int outcomes, int features)
{
	check_names(details->outcomes, "outcomes", outcomes, "outcomes");
	check_names(details->feature_names, "feature_names", features, "features");
	check_count(Max(1, list_length(details->one_hot)), "names in one_hot", MAX_FEATURES);
	check_names(details->one_hot, "one_hot", list_length(details->one_hot), "");
	if (details->categories)
		check_categories(details->categories, details->feature_names);
}

static Jsonb *
pack_details(const ModelDetails *details)
{
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	json_add_names(&json, "outcomes", details->outcomes);
	json_add_names(&json, "feature_names", details->feature_names);
	json_add_names(&json, "one_hot", details->one_hot);
	if (details->categories && JB_ROOT_COUNT(details->categories) > 0)
		json_add_jsonb(&json, "categories", details->categories);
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

static Model *
allocate(const Model *header, size_t count, const ModelDetails *details)
{
	model_check_names(details, header->outcomes, header->features);

	Jsonb *packed = pack_details(details);
	size_t numbers_size = (count + MODEL_PADDING) * sizeof(double);
	size_t size = sizeof(Model) + numbers_size + VARSIZE(packed);
	Model *model = work_alloc(size, 1);

	*model = *header;
	SET_VARSIZE(model, size);
	memcpy((char *) model->numbers + numbers_size, packed, VARSIZE(packed));
	return model;
}

Model *
model_new(ModelKind kind, int64 parts, int64 outcomes, int64 features, const ModelDetails *details)
{
	model_check_shape(kind, parts, outcomes, features);

	Model header = {0, MODEL_VERSION, kind, outcomes, features, parts};

	return allocate(&header, model_ops(kind)->number_count(&header), details);
}

Model *
model_new_sealed(const Model *header, size_t count, const ModelDetails *details)
{
	model_check_shape(header->kind, header->parts, header->outcomes, header->features);
	check_count((int64) count, "numbers", MODEL_MAX_NUMBERS);

	Model *model = allocate(header, SEAL_NUMBERS + count, details);

	model_seal(model)->number_count = (int64) (SEAL_NUMBERS + count);
	return model;
}

Model *
model_finish(Model *model)
{
	size_t count = model_number_count(model);

	for (size_t i = model_first_number(model); i < count; i++)
	{
		if (!isfinite(model->numbers[i]))
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			        errmsg("a model must hold finite numbers, but this one has %s",
			               float8out_internal(model->numbers[i])));
		model->numbers[i] += 0.0;
	}
	model_ops(model->kind)->finish(model);
	if (model_is_sealed(model))
		memcpy(model_seal(model)->digest,
		       VARDATA(DatumGetPointer(DirectFunctionCall1(sha256_bytea, PointerGetDatum(model)))),
		       sizeof(model_seal(model)->digest));
	model_assert_layout(model);
	return model;
}

void
reject_feature_count(const Model *model, int count)
{
	ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
	        errmsg_plural("features has %d element, but the model takes %d",
	                      "features has %d elements, but the model takes %d", count, count,
	                      model->features),
	        errhint("Pass the features that the model was trained on, in the same order."));
}

JsonbContainer *
model_detail(const Model *model, const char *key)
{
	JsonbValue value;

	if (!getKeyJsonValueFromContainer(&model_details(model)->root, key, (int) strlen(key), &value))
		return NULL;
	return value.val.binary.data;
}

List *
model_names(JsonbContainer *array)
{
	List *names = NIL;

	for (uint32 i = 0; array && JsonContainerIsArray(array) && i < JsonContainerSize(array); i++)
	{
		JsonbValue *name = getIthJsonbValueFromContainer(array, i);

		work_check_interrupts();
		if (name->type == jbvString)
			names = lappend(names, pnstrdup(name->val.string.val, name->val.string.len));
		else if (name->type == jbvNumeric || name->type == jbvBool)
			names = lappend(names, JsonbToCString(NULL, &JsonbValueToJsonb(name)->root, 0));
	}
	return names;
}

static Jsonb *
detail_as_jsonb(const Model *model, const char *key)
{
	JsonbValue *value =
	    getKeyJsonValueFromContainer(&model_details(model)->root, key, (int) strlen(key), NULL);

	return value ? JsonbValueToJsonb(value) : NULL;
}

ModelDetails
model_read_details(const Model *model)
{
	return (ModelDetails){model_names(model_detail(model, "outcomes")),
	                      model_names(model_detail(model, "feature_names")),
	                      detail_as_jsonb(model, "training"), detail_as_jsonb(model, "categories"),
	                      model_names(model_detail(model, "one_hot"))};
}
