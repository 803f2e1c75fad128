#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "pg/json.h"

static JsonbValue
string_value(const char *string)
{
	return (JsonbValue){.type = jbvString,
	                    .val.string = {.len = (int) strlen(string), .val = (char *) string}};
}

static void
push(JsonBuilder *json, const char *key, JsonbIteratorToken token, JsonbValue *value)
{
	if (key)
	{
		JsonbValue name = string_value(key);

		pushJsonbValue(&json->state, WJB_KEY, &name);
	}
	json->last = pushJsonbValue(&json->state, token, value);
}

static void
add(JsonBuilder *json, const char *key, JsonbValue value)
{
	push(json, key, key ? WJB_VALUE : WJB_ELEM, &value);
}

void
json_open_object(JsonBuilder *json, const char *key)
{
	push(json, key, WJB_BEGIN_OBJECT, NULL);
}

void
json_close_object(JsonBuilder *json)
{
	push(json, NULL, WJB_END_OBJECT, NULL);
}

void
json_open_array(JsonBuilder *json, const char *key)
{
	push(json, key, WJB_BEGIN_ARRAY, NULL);
}

void
json_close_array(JsonBuilder *json)
{
	push(json, NULL, WJB_END_ARRAY, NULL);
}

void
json_add_text(JsonBuilder *json, const char *key, const char *value)
{
	add(json, key, value ? string_value(value) : (JsonbValue){.type = jbvNull});
}

void
json_add_number(JsonBuilder *json, const char *key, double value)
{
	if (!isfinite(value))
	{
		json_add_text(json, key, NULL);
		return;
	}

	/* The cast from float8 to numeric would keep only 15 digits. */
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	double_to_shortest_decimal_buf(value, digits);

	Datum number = DirectFunctionCall3(numeric_in, CStringGetDatum(digits),
	                                   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	add(json, key, (JsonbValue){.type = jbvNumeric, .val.numeric = DatumGetNumeric(number)});
}

void
json_add_numbers(JsonBuilder *json, const char *key, const double *values, int count)
{
	json_open_array(json, key);
	for (int i = 0; i < count; i++)
		json_add_number(json, NULL, values[i]);
	json_close_array(json);
}

void
json_add_names(JsonBuilder *json, const char *key, List *names)
{
	if (names == NIL)
		return;
	json_open_array(json, key);
	for (int i = 0; i < list_length(names); i++)
		json_add_text(json, NULL, list_nth(names, i));
	json_close_array(json);
}

void
json_add_integer(JsonBuilder *json, const char *key, int64 value)
{
	add(json, key, (JsonbValue){.type = jbvNumeric, .val.numeric = int64_to_numeric(value)});
}

void
json_add_boolean(JsonBuilder *json, const char *key, bool value)
{
	add(json, key, (JsonbValue){.type = jbvBool, .val.boolean = value});
}

void
json_add_jsonb(JsonBuilder *json, const char *key, Jsonb *value)
{
	JsonbValue wrapped;

	if (!JsonbExtractScalar(&value->root, &wrapped))
		JsonbToJsonbValue(value, &wrapped);
	add(json, key, wrapped);
}

Jsonb *
json_finish(JsonBuilder *json)
{
	return JsonbValueToJsonb(json->last);
}
