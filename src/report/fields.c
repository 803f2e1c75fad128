#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"

#include "core/base/work.h"
#include "pg/scratch.h"
#include "report/fields.h"

JsonbValue *
field_of(Jsonb *json)
{
	JsonbValue *value = palloc(sizeof(JsonbValue));

	if (!JsonbExtractScalar(&json->root, value))
		JsonbToJsonbValue(json, value);
	return value;
}

JsonbValue *
field_parse(const char *json)
{
	if (json[0] == '\0')
		return NULL;

	MemoryContext caller = begin_scratch();
	Jsonb *parsed = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));

	return field_of(end_scratch(caller, parsed, VARSIZE(parsed)));
}

bool
field_is_object(const JsonbValue *value)
{
	return value && value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
}

JsonbValue *
field_get(const JsonbValue *object, const char *key)
{
	if (!field_is_object(object))
		return NULL;

	JsonbValue *value =
	    getKeyJsonValueFromContainer(object->val.binary.data, key, (int) strlen(key), NULL);

	return value && value->type != jbvNull ? value : NULL;
}

int
field_length(const JsonbValue *array)
{
	if (!array || array->type != jbvBinary || !JsonContainerIsArray(array->val.binary.data))
		return 0;
	return (int) JsonContainerSize(array->val.binary.data);
}

JsonbValue *
field_element(const JsonbValue *array, int position)
{
	work_check_interrupts();
	return position < field_length(array)
	           ? getIthJsonbValueFromContainer(array->val.binary.data, position)
	           : NULL;
}

bool
field_is_true(const JsonbValue *object, const char *key)
{
	const JsonbValue *value = field_get(object, key);

	return value && value->type == jbvBool && value->val.boolean;
}

double
field_number(const JsonbValue *object, const char *key)
{
	const JsonbValue *value = field_get(object, key);

	if (!value || value->type != jbvNumeric)
		return NAN;

	double number = DatumGetFloat8(
	    DirectFunctionCall1(numeric_float8_no_overflow, PointerGetDatum(value->val.numeric)));

	return isfinite(number) ? number : NAN;
}

char *
field_text(const JsonbValue *value)
{
	if (!value)
		return "";
	if (value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);

	MemoryContext caller = begin_scratch();
	const char *json = JsonbToCString(NULL, &JsonbValueToJsonb((JsonbValue *) value)->root, 0);

	return end_scratch(caller, json, strlen(json) + 1);
}

Members
field_members(const JsonbValue *object)
{
	return (Members){field_is_object(object) ? JsonbIteratorInit(object->val.binary.data) : NULL,
	                 -1};
}

bool
field_next(Members *members)
{
	work_check_interrupts();
	while (members->iterator)
		if (JsonbIteratorNext(&members->iterator, &members->value, true) == WJB_KEY)
		{
			members->key = field_text(&members->value);
			members->position++;
			JsonbIteratorNext(&members->iterator, &members->value, true);
			return true;
		}
	return false;
}

char *
field_keys(const JsonbValue *object)
{
	MemoryContext caller = begin_scratch();
	Members member = field_members(object);
	StringInfoData keys;

	initStringInfo(&keys);
	while (field_next(&member))
		appendStringInfo(&keys, " %zu:%s", strlen(member.key), member.key);

	const char *counted = psprintf("%9d%s", member.position + 1, keys.data);

	return end_scratch(caller, counted, strlen(counted) + 1);
}
