#include "postgres.h"

#include "model/text.h"

#define DETAIL_KEYS "outcomes", "feature_names", "training"

static const char *const detail_keys[] = {DETAIL_KEYS, NULL};

static List *
read_names(const Document *array)
{
	List *strings = array ? document_elements(array, DOCUMENT_STRING) : NIL;
	List *names = NIL;

	for (int i = 0; i < list_length(strings); i++)
		names = lappend(names, ((Document *) list_nth(strings, i))->string);
	return names;
}

static ModelDetails
read_details(const Document *root)
{
	Document *training = document_find(root, "training");

	return (ModelDetails){.outcomes = read_names(document_find(root, "outcomes")),
	                      .feature_names = read_names(document_find(root, "feature_names")),
	                      .training = training ? document_as_jsonb(training) : NULL};
}

ModelDetails
model_details_from_text(const char *json)
{
	Document *root = document_parse(json);

	document_check_keys(root, detail_keys);
	return read_details(root);
}

Model *
model_from_document(ModelKind kind, const Document *root)
{
	const ModelOps *ops = model_ops(kind);
	const char *const keys[] = {"version", ops->parts_name, DETAIL_KEYS, NULL};
	int outcomes;
	int features;

	document_check_keys(root, keys);
	model_check_version(document_number(document_require(root, "version")));

	List *parts = document_elements(document_require(root, ops->parts_name), DOCUMENT_OBJECT);

	for (int i = 0; i < list_length(parts); i++)
		document_check_keys(list_nth(parts, i), ops->part_keys);

	ModelDetails details = read_details(root);

	ops->read_shape(linitial(parts), &outcomes, &features);

	Model *model = model_new(kind, list_length(parts), outcomes, features, &details);

	for (int i = 0; i < model->parts; i++)
		ops->read_part(model, i, list_nth(parts, i));
	return model_finish(model);
}

char *
model_to_text(const Model *model)
{
	const ModelOps *ops = model_ops(model->kind);
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "{\"version\": %d, \"%s\": ", model->version, ops->parts_name);
	for (int i = 0; i < model->parts; i++)
	{
		appendStringInfoString(&text, i == 0 ? "[" : ", ");
		ops->write_part(&text, model, i);
	}
	appendStringInfoChar(&text, ']');
	for (const char *const *key = detail_keys; *key; key++)
	{
		JsonbContainer *detail = model_detail(model, *key);

		if (detail)
			appendStringInfo(&text, ", \"%s\": %s", *key, JsonbToCString(NULL, detail, 0));
	}
	appendStringInfoChar(&text, '}');
	return text.data;
}
