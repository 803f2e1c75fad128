#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/arguments.h"
#include "pg/hints.h"
#include "pg/options.h"
#include "pg/text.h"

static char *
path_of(const Options *options, const char *key)
{
	return psprintf("%s.%s", options->name, key);
}

static char *
string_of(const JsonbValue *value)
{
	return pnstrdup(value->val.string.val, value->val.string.len);
}

[[noreturn]] static void
reject_value(const Options *options, const char *key, const char *expected)
{
	Jsonb *found = JsonbValueToJsonb(options_find(options, key));
	char *shown = JsonbToCString(NULL, &found->root, 0);

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("%s must be %s, but is %.*s", path_of(options, key), expected,
	               clipped_length(shown, 100), shown));
}

static JsonbValue *
find_typed(const Options *options, const char *key, enum jbvType type, const char *expected)
{
	JsonbValue *value = options_find(options, key);

	if (value && value->type != type)
		reject_value(options, key, expected);
	return value;
}

static void
check_key(const char *key, const char *name, const char *const *known)
{
	for (const char *const *candidate = known; *candidate; candidate++)
		if (strcmp(key, *candidate) == 0)
			return;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("unknown key \"%s\" in %s", key, name), errhint_known_names(key, known));
}

Options
options_open(JsonbContainer *object, const char *name, const char *const *known)
{
	if (!JsonContainerIsObject(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must be a JSON object", name),
		        errhint("Write it like {\"%s\": ...}.", known[0]));

	JsonbIterator *iterator = JsonbIteratorInit(object);
	JsonbIteratorToken token;
	JsonbValue value;

	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
		if (token == WJB_KEY)
			check_key(string_of(&value), name, known);
	return (Options){object, name};
}

JsonbValue *
options_find(const Options *options, const char *key)
{
	JsonbValue *value = getKeyJsonValueFromContainer(options->object, key, (int) strlen(key), NULL);

	return value && value->type != jbvNull ? value : NULL;
}

bool
options_section(const Options *options, const char *key, const char *const *known, Options *section)
{
	JsonbValue *value = find_typed(options, key, jbvBinary, "a JSON object");

	if (value)
		*section = options_open(value->val.binary.data, path_of(options, key), known);
	return value != NULL;
}

double
options_number(const Options *options, const char *key, double fallback, double lowest,
               double highest)
{
	JsonbValue *value = find_typed(options, key, jbvNumeric, "a number");

	if (!value)
		return fallback;

	Datum number =
	    DirectFunctionCall1(numeric_float8_no_overflow, PointerGetDatum(value->val.numeric));

	return check_range(DatumGetFloat8(number), path_of(options, key), lowest, highest);
}

int64
options_integer(const Options *options, const char *key, int64 fallback, int64 lowest,
                int64 highest)
{
	double number = options_number(options, key, NAN, (double) lowest, (double) highest);

	if (isnan(number))
		return fallback;
	if (number != floor(number))
		reject_value(options, key, "a whole number");

	/* A double would lose the last digits of a large seed. */
	Datum exact = PointerGetDatum(options_find(options, key)->val.numeric);

	return DatumGetInt64(DirectFunctionCall1(numeric_int8, exact));
}

bool
options_boolean(const Options *options, const char *key, bool fallback)
{
	JsonbValue *value = find_typed(options, key, jbvBool, "true or false");

	return value ? value->val.boolean : fallback;
}

const char *
options_text(const Options *options, const char *key, const char *fallback)
{
	JsonbValue *value = find_typed(options, key, jbvString, "a string");

	return value ? string_of(value) : fallback;
}

const char *
options_class(const Options *options, const char *key)
{
	JsonbValue *value = options_find(options, key);

	if (value && value->type == jbvBinary)
		reject_value(options, key, "a string, a number or a boolean");
	if (!value || value->type == jbvString)
		return value ? string_of(value) : NULL;
	return JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0);
}

int
options_choice(const Options *options, const char *key, const char *const *choices)
{
	const char *chosen = options_text(options, key, NULL);

	if (!chosen)
		return 0;
	for (int i = 0; choices[i]; i++)
		if (pg_strcasecmp(chosen, choices[i]) == 0)
			return i;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("unknown value \"%s\" for %s", chosen, path_of(options, key)),
	        errhint_known_names(chosen, choices));
}

List *
options_names(const Options *options, const char *key)
{
	const char *expected = "an array of strings";
	JsonbValue *array = find_typed(options, key, jbvBinary, expected);
	List *names = NIL;

	if (!array)
		return NIL;
	if (!JsonContainerIsArray(array->val.binary.data))
		reject_value(options, key, expected);
	for (uint32 i = 0; i < JsonContainerSize(array->val.binary.data); i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(array->val.binary.data, i);

		CHECK_FOR_INTERRUPTS();
		if (element->type != jbvString)
			reject_value(options, key, expected);
		names = lappend(names, string_of(element));
	}
	return names;
}
