/* jsonb objects of named options. Errors name the key; a JSON null counts as absent. */
#ifndef ENVYFREE_PG_OPTIONS_H
#define ENVYFREE_PG_OPTIONS_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef struct Options
{
	JsonbContainer *object;
	const char *name; /* for errors: "options", or a path such as "spec.envy" */
} Options;

/* Refuses all but an object whose keys are among `known`, which ends with NULL. */
extern Options options_open(JsonbContainer *object, const char *name, const char *const *known);

/* Opens the object under `key`; false if there is none. */
extern bool options_section(const Options *options, const char *key, const char *const *known,
                            Options *section);

/* The raw value, or NULL. */
extern JsonbValue *options_find(const Options *options, const char *key);

extern double options_number(const Options *options, const char *key, double fallback,
                             double lowest, double highest);
extern int64 options_integer(const Options *options, const char *key, int64 fallback, int64 lowest,
                             int64 highest);
extern bool options_boolean(const Options *options, const char *key, bool fallback);
extern const char *options_text(const Options *options, const char *key, const char *fallback);

/* A class, which may be written as a string, a number or a boolean; or NULL. */
extern const char *options_class(const Options *options, const char *key);

/* The position of the value among `choices`, in any letter case; 0 if it is absent. */
extern int options_choice(const Options *options, const char *key, const char *const *choices);

/* An array of strings as a List of C strings; NIL if it is absent. */
extern List *options_names(const Options *options, const char *key);

#endif
