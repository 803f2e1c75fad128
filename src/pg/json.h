/* Building jsonb values. `key` is NULL for the outermost value and for an array's elements. */
#ifndef ENVYFREE_PG_JSON_H
#define ENVYFREE_PG_JSON_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

/* Start from {}. Strings are not copied, so they must last until json_finish(). */
typedef struct JsonBuilder
{
	JsonbParseState *state;
	JsonbValue *last;
} JsonBuilder;

extern void json_open_object(JsonBuilder *json, const char *key);
extern void json_close_object(JsonBuilder *json);
extern void json_open_array(JsonBuilder *json, const char *key);
extern void json_close_array(JsonBuilder *json);

/* A NULL string, and a number that is not finite, become null. Numbers keep every bit. */
extern void json_add_text(JsonBuilder *json, const char *key, const char *value);
extern void json_add_number(JsonBuilder *json, const char *key, double value);
extern void json_add_numbers(JsonBuilder *json, const char *key, const double *values, int count);
extern void json_add_integer(JsonBuilder *json, const char *key, int64 value);
extern void json_add_boolean(JsonBuilder *json, const char *key, bool value);
/* A List of C strings as an array; nothing for NIL. */
extern void json_add_names(JsonBuilder *json, const char *key, List *names);

extern void json_add_jsonb(JsonBuilder *json, const char *key, Jsonb *value);

extern Jsonb *json_finish(JsonBuilder *json);

#endif
