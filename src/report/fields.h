/* Reading a finding's subject and detail. A missing or mistyped field is never an error. */
#ifndef ENVYFREE_REPORT_FIELDS_H
#define ENVYFREE_REPORT_FIELDS_H

#include "utils/jsonb.h"

extern JsonbValue *field_of(Jsonb *json);

/* NULL for an empty string. */
extern JsonbValue *field_parse(const char *json);

/* Each of these takes NULL as the value. */
extern bool field_is_object(const JsonbValue *value);
extern JsonbValue *field_get(const JsonbValue *object, const char *key);
extern int field_length(const JsonbValue *array); /* 0 for anything else */
extern JsonbValue *field_element(const JsonbValue *array, int position);

/* Whether it is the boolean true. */
extern bool field_is_true(const JsonbValue *object, const char *key);

/* Finite, or NaN. */
extern double field_number(const JsonbValue *object, const char *key);

/* A string as it is, NULL as an empty string, and anything else as JSON. */
extern char *field_text(const JsonbValue *value);

/* A string that is the same for objects with the same keys, and sorts fewer keys first. */
extern char *field_keys(const JsonbValue *object);

/* Steps through an object: for (Members m = field_members(object); field_next(&m);) */
typedef struct Members
{
	JsonbIterator *iterator;
	int position;
	char *key;
	JsonbValue value;
} Members;

extern Members field_members(const JsonbValue *object);
extern bool field_next(Members *members);

#endif
