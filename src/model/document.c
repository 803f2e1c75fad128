#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/jsonfuncs.h"

#include "model/document.h"
#include "pg/options.h"
#include "pg/settings.h"

#define MAX_DEPTH 32

#if PG_VERSION_NUM >= 160000
#define ACTION JsonParseErrorType
#define ACTION_DONE JSON_SUCCESS
#else
#define ACTION void
#define ACTION_DONE
#endif

typedef struct Parser
{
	JsonLexContext *lexer;
	Document *open; /* the innermost open object or array; at the end, the root */
	char *key;
	double node_bytes;
} Parser;

static Document *
add_node(Parser *parser, DocumentType type)
{
	Document *node = palloc0(sizeof(Document));

	CHECK_FOR_INTERRUPTS();
	parser->node_bytes += 2.0 * sizeof(Document);
	check_memory(parser->node_bytes);
	node->type = type;
	node->parent = parser->open;
	node->key = parser->key;
	parser->key = NULL;
	if (node->parent)
		node->parent->children = lappend(node->parent->children, node);
	else
		parser->open = node;
	return node;
}

static void
add_number(Document *node, char *token)
{
	size_t count = node->number_count++;

	CHECK_FOR_INTERRUPTS();
	if (count == 0)
		node->numbers = palloc(sizeof(double));
	else if (count == pg_nextpower2_size_t(count))
		node->numbers = repalloc_huge(node->numbers, 2 * count * sizeof(double));
	node->numbers[count] = strtod(token, NULL);
	pfree(token);
}

static void
open_node(Parser *parser, DocumentType type)
{
	if (parser->lexer->lex_level >= MAX_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("a model's JSON cannot be more than %d levels deep", MAX_DEPTH));
	parser->open = add_node(parser, type);
	parser->open->start = parser->lexer->token_start;
}

static ACTION
on_object(void *parser)
{
	open_node(parser, DOCUMENT_OBJECT);
	return ACTION_DONE;
}

static ACTION
on_array(void *parser)
{
	open_node(parser, DOCUMENT_ARRAY);
	return ACTION_DONE;
}

static ACTION
on_end(void *argument)
{
	Parser *parser = argument;

	parser->open->end = parser->lexer->prev_token_terminator;
	if (parser->open->parent)
		parser->open = parser->open->parent;
	return ACTION_DONE;
}

static ACTION
on_key(void *parser, char *key, bool is_null)
{
	((Parser *) parser)->key = key;
	return ACTION_DONE;
}

static ACTION
on_scalar(void *argument, char *token, JsonTokenType type)
{
	Parser *parser = argument;
	bool in_array = parser->open && parser->open->type == DOCUMENT_ARRAY;

	if (type == JSON_TOKEN_NUMBER)
		add_number(in_array ? parser->open : add_node(parser, DOCUMENT_NUMBER), token);
	else if (type == JSON_TOKEN_STRING)
		add_node(parser, DOCUMENT_STRING)->string = token;
	else
		add_node(parser, type == JSON_TOKEN_NULL ? DOCUMENT_NULL : DOCUMENT_BOOLEAN);
	return ACTION_DONE;
}

Document *
document_parse(const char *json)
{
	Parser parser = {0};
	JsonSemAction actions = {.semstate = &parser,
	                         .object_start = on_object,
	                         .object_end = on_end,
	                         .array_start = on_array,
	                         .array_end = on_end,
	                         .object_field_start = on_key,
	                         .scalar = on_scalar};

#if PG_VERSION_NUM >= 170000
	parser.lexer =
	    makeJsonLexContextCstringLen(NULL, json, strlen(json), GetDatabaseEncoding(), true);
#else
	parser.lexer = makeJsonLexContextCstringLen((char *) json, (int) strlen(json),
	                                            GetDatabaseEncoding(), true);
#endif
	pg_parse_json_or_ereport(parser.lexer, &actions);
	return parser.open;
}

static const char *
path_of(const Document *node)
{
	const Document *parent = node->parent;
	int position = 0;

	if (!parent)
		return "the model";
	if (node->key)
		return parent->parent ? psprintf("%s.%s", path_of(parent), node->key) : node->key;
	while (list_nth(parent->children, position) != node)
		position++;
	return psprintf("%s[%d]", path_of(parent), position);
}

void
document_reject(const Document *place, const char *complaint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
	        errmsg("invalid model: %s %s", path_of(place), complaint));
}

static void
check_type(const Document *value, DocumentType type)
{
	static const char *const complaints[] = {[DOCUMENT_OBJECT] = "must be a JSON object",
	                                         [DOCUMENT_ARRAY] = "must be an array",
	                                         [DOCUMENT_NUMBER] = "must be a number",
	                                         [DOCUMENT_STRING] = "must be a string"};

	if (value->type != type)
		document_reject(value, complaints[type]);
}

void
document_check_keys(const Document *object, const char *const *known)
{
	uint32 seen = 0;

	check_type(object, DOCUMENT_OBJECT);
	for (int i = 0; i < list_length(object->children); i++)
	{
		const Document *child = list_nth(object->children, i);
		int position = 0;

		while (known[position] && strcmp(known[position], child->key) != 0)
			position++;
		if (!known[position])
			ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			        errmsg("invalid model: unknown key \"%s\" in %s", child->key, path_of(object)),
			        errhint("Perhaps you meant \"%s\".", nearest_name(child->key, known)));
		if (seen & 1U << position)
			document_reject(child, "is given twice");
		seen |= 1U << position;
	}
}

Document *
document_find(const Document *object, const char *key)
{
	for (int i = 0; i < list_length(object->children); i++)
	{
		Document *child = list_nth(object->children, i);

		if (strcmp(child->key, key) == 0 && child->type != DOCUMENT_NULL)
			return child;
	}
	return NULL;
}

Document *
document_require(const Document *object, const char *key)
{
	Document *value = document_find(object, key);

	if (!value)
		document_reject(object, psprintf("has no \"%s\"", key));
	return value;
}

double
document_number(const Document *value)
{
	check_type(value, DOCUMENT_NUMBER);
	return value->numbers[0];
}

int
document_count_numbers(const Document *array)
{
	if (array->type != DOCUMENT_ARRAY || array->children != NIL || array->number_count == 0)
		document_reject(array, "must be an array of one or more numbers");
	return array->number_count;
}

List *
document_elements(const Document *array, DocumentType type)
{
	check_type(array, DOCUMENT_ARRAY);
	if (array->number_count > 0 || array->children == NIL)
		document_reject(array, type == DOCUMENT_OBJECT  ? "must hold one or more objects"
		                       : type == DOCUMENT_ARRAY ? "must hold one or more arrays"
		                                                : "must hold one or more strings");
	for (int i = 0; i < list_length(array->children); i++)
		check_type(list_nth(array->children, i), type);
	return array->children;
}

Jsonb *
document_as_jsonb(const Document *object)
{
	check_type(object, DOCUMENT_OBJECT);

	char *json = pnstrdup(object->start, object->end - object->start);

	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
}
