#include "postgres.h"

#include "model/text.h"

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
	Document *categories = document_find(root, "categories");

	return (ModelDetails){.outcomes = read_names(document_find(root, "outcomes")),
	                      .feature_names = read_names(document_find(root, "feature_names")),
	                      .training = training ? document_as_jsonb(training) : NULL,
	                      .categories = categories ? document_as_jsonb(categories) : NULL,
	                      .one_hot = read_names(document_find(root, "one_hot"))};
}

ModelDetails
model_details_from_text(const char *json)
{
	Document *root = document_parse(json);

	document_check_keys(root, detail_keys);
	return read_details(root);
}

List *
model_read_parts(const Document *root, const char *name, const char *const *keys)
{
	List *parts = document_elements(document_require(root, name), DOCUMENT_OBJECT);

	for (int i = 0; i < list_length(parts); i++)
		document_check_keys(list_nth(parts, i), keys);
	return parts;
}

Model *
model_from_document(ModelKind kind, const Document *root)
{
	document_check_keys(root, model_ops(kind)->keys);
	model_check_version(kind, document_number(document_require(root, "version")));

	ModelDetails details = read_details(root);

	return model_finish(model_ops(kind)->read(root, &details));
}

void
model_write_parts(StringInfo text, const Model *model,
                  void (*write_part)(StringInfo, const Model *, int))
{
	appendStringInfo(text, ", \"%s\": ", model_ops(model->kind)->parts_name);
	for (int i = 0; i < model->parts; i++)
	{
		appendStringInfoString(text, i == 0 ? "[" : ", ");
		write_part(text, model, i);
	}
	appendStringInfoChar(text, ']');
}

char *
model_to_text(const Model *model)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "{\"version\": %d", model->version);
	model_ops(model->kind)->write(&text, model);
	for (const char *const *key = detail_keys; *key; key++)
	{
		JsonbContainer *detail = model_detail(model, *key);

		if (detail)
			appendStringInfo(&text, ", \"%s\": %s", *key, JsonbToCString(NULL, detail, 0));
	}
	appendStringInfoChar(&text, '}');
	return text.data;
}
