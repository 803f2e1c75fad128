#include "postgres.h"

#include "common/shortest_dec.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "model/text.h"

#define DETAIL_KEYS "outcomes", "feature_names", "training"

static const char *const detail_keys[] = {DETAIL_KEYS, NULL};
static const char *const component_keys[] = {"weight", "intercepts", "coefficients", NULL};
static const char *const point_keys[] = {"features", "allocation", NULL};

static const char *
parts_key(ModelKind kind)
{
	return kind == MODEL_MIXTURE ? "components" : "points";
}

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

static void
check_length(const Document *array, int length, int expected, const char *each)
{
	if (length != expected)
		document_reject(array, psprintf("has length %d, but must have %d: one for each %s", length,
		                                expected, each));
}

static void
read_numbers(const Document *array, int count, const char *each, double *numbers, size_t stride)
{
	CHECK_FOR_INTERRUPTS();
	check_length(array, document_count_numbers(array), count, each);
	for (int i = 0; i < count; i++)
		numbers[i * stride] = array->numbers[i];
}

static void
read_component(Model *model, int component, const Document *object)
{
	Document *coefficients = document_require(object, "coefficients");
	List *rows = document_elements(coefficients, DOCUMENT_ARRAY);

	model->numbers[component] = document_number(document_require(object, "weight"));
	read_numbers(document_require(object, "intercepts"), model->outcomes, "outcome",
	             model->numbers + mixture_intercept_at(model, component, 0), 1);
	check_length(coefficients, list_length(rows), model->outcomes, "outcome");
	for (int outcome = 0; outcome < model->outcomes; outcome++)
		read_numbers(list_nth(rows, outcome), model->features, "feature",
		             model->numbers + mixture_coefficient_at(model, component, outcome, 0),
		             mixture_columns(model));
}

static void
read_point(Model *model, int point, const Document *object)
{
	read_numbers(document_require(object, "features"), model->features, "feature",
	             model->numbers + neighbors_feature_at(model, point, 0), model->parts);
	read_numbers(document_require(object, "allocation"), model->outcomes, "outcome",
	             model->numbers + neighbors_lottery_at(model, point), 1);
}

/* The first part gives the shape. */
static Model *
new_shaped_model(ModelKind kind, List *parts, const ModelDetails *details)
{
	Document *first = linitial(parts);
	Document *outcomes =
	    document_require(first, kind == MODEL_MIXTURE ? "intercepts" : "allocation");
	Document *features =
	    kind == MODEL_MIXTURE
	        ? linitial(document_elements(document_require(first, "coefficients"), DOCUMENT_ARRAY))
	        : document_require(first, "features");
	int outcome_count = document_count_numbers(outcomes);

	return model_new(kind, list_length(parts), outcome_count, document_count_numbers(features),
	                 details);
}

Model *
model_from_document(ModelKind kind, const Document *root)
{
	const char *const keys[] = {"version", parts_key(kind), DETAIL_KEYS, NULL};

	document_check_keys(root, keys);
	model_check_version(document_number(document_require(root, "version")));

	List *parts = document_elements(document_require(root, parts_key(kind)), DOCUMENT_OBJECT);

	for (int i = 0; i < list_length(parts); i++)
		document_check_keys(list_nth(parts, i),
		                    kind == MODEL_MIXTURE ? component_keys : point_keys);

	ModelDetails details = read_details(root);
	Model *model = new_shaped_model(kind, parts, &details);

	for (int i = 0; i < model->parts; i++)
		(kind == MODEL_MIXTURE ? read_component : read_point)(model, i, list_nth(parts, i));
	return model_finish(model);
}

/* The fewest digits that read back as the same number, whatever extra_float_digits says. */
static void
write_number(StringInfo text, const char *before, double number)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	appendStringInfoString(text, before);
	appendBinaryStringInfo(text, digits, double_to_shortest_decimal_bufn(number, digits));
}

static void
write_numbers(StringInfo text, const char *before, int count, const double *numbers, size_t stride)
{
	CHECK_FOR_INTERRUPTS();
	appendStringInfoString(text, before);
	for (int i = 0; i < count; i++)
		write_number(text, i == 0 ? "[" : ", ", numbers[i * stride]);
	appendStringInfoChar(text, ']');
}

static void
write_component(StringInfo text, const Model *model, int component)
{
	write_number(text, "{\"weight\": ", model->numbers[component]);
	write_numbers(text, ", \"intercepts\": ", model->outcomes,
	              model->numbers + mixture_intercept_at(model, component, 0), 1);
	for (int outcome = 0; outcome < model->outcomes; outcome++)
		write_numbers(text, outcome == 0 ? ", \"coefficients\": [" : ", ", model->features,
		              model->numbers + mixture_coefficient_at(model, component, outcome, 0),
		              mixture_columns(model));
	appendStringInfoString(text, "]}");
}

static void
write_point(StringInfo text, const Model *model, int point)
{
	write_numbers(text, "{\"features\": ", model->features,
	              model->numbers + neighbors_feature_at(model, point, 0), model->parts);
	write_numbers(text, ", \"allocation\": ", model->outcomes,
	              model->numbers + neighbors_lottery_at(model, point), 1);
	appendStringInfoChar(text, '}');
}

char *
model_to_text(const Model *model)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "{\"version\": %d, \"%s\": ", model->version, parts_key(model->kind));
	for (int i = 0; i < model->parts; i++)
	{
		appendStringInfoString(&text, i == 0 ? "[" : ", ");
		(model->kind == MODEL_MIXTURE ? write_component : write_point)(&text, model, i);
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
