/*
 * A model's JSON as a tree. A model can hold millions of numbers, and PostgreSQL's own conversions
 * between text and jsonb cannot be cancelled.
 */
#ifndef ENVYFREE_MODEL_DOCUMENT_H
#define ENVYFREE_MODEL_DOCUMENT_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef enum DocumentType
{
	DOCUMENT_OBJECT,
	DOCUMENT_ARRAY,
	DOCUMENT_NUMBER,
	DOCUMENT_STRING,
	DOCUMENT_BOOLEAN,
	DOCUMENT_NULL
} DocumentType;

typedef struct Document
{
	DocumentType type;
	struct Document *parent;
	const char *key; /* in the parent, if that is an object */
	List *children;  /* Documents; an array's numbers are not among them */
	double *numbers; /* an array's, or the one of a DOCUMENT_NUMBER */
	int number_count;
	char *string;
	bool is_true;
	const char *start; /* an object's text, or else its jsonb */
	const char *end;
	JsonbValue *binary;
} Document;

extern Document *document_parse(const char *json);
extern Document *document_from_jsonb(Jsonb *jsonb);

/* For the document of a valid model. */
extern Jsonb *document_to_jsonb(const Document *root);

/* Refuses the model, naming the place, as in `components[0].weight must be a number`. */
[[noreturn]] extern void document_reject(const Document *place, const char *complaint);

/* Refuses all but an object whose keys are distinct and among `known`, which ends with NULL. */
extern void document_check_keys(const Document *object, const char *const *known);

/* A JSON null counts as absent: the first gives NULL, and the second refuses. */
extern Document *document_find(const Document *object, const char *key);
extern Document *document_require(const Document *object, const char *key);

/* The position of a string among `choices`, which ends with NULL; 0 for an absent one. */
extern int document_choice(const Document *value, const char *const *choices);

/* Refuses all but a whole number within the bounds. `place` is where it was found. */
extern int document_integer(const Document *place, double number, int lowest, int highest);

/* Each refuses a value of another type. An array must not be empty. */
extern double document_number(const Document *value);
extern const char *document_string(const Document *value);
extern int document_count_numbers(const Document *array);
extern List *document_elements(const Document *array, DocumentType type);
extern Jsonb *document_as_jsonb(const Document *object);

#endif
