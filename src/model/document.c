#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/jsonfuncs.h"

#include "model/document.h"
#include "pg/hints.h"
#include "pg/json.h"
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
	int depth;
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
add_number(Parser *parser, char *token)
{
	bool in_array = parser->open && parser->open->type == DOCUMENT_ARRAY;
	Document *node = in_array ? parser->open : add_node(parser, DOCUMENT_NUMBER);
	size_t count = node->number_count++;

	CHECK_FOR_INTERRUPTS();
	if (count == 0)
		node->numbers = palloc(sizeof(double));
	else if (count == pg_nextpower2_size_t(count))
		node->numbers = repalloc_huge(node->numbers, 2 * count * sizeof(double));
	node->numbers[count] = strtod(token, NULL);
	pfree(token);
}

static Document *
open_node(Parser *parser, DocumentType type)
{
	if (parser->depth++ >= MAX_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("a model's JSON cannot be more than %d levels deep", MAX_DEPTH));
	return parser->open = add_node(parser, type);
}

static void
close_node(Parser *parser)
{
	parser->depth--;
	if (parser->open->parent)
		parser->open = parser->open->parent;
}

static ACTION
on_object(void *parser)
{
	open_node(parser, DOCUMENT_OBJECT)->start = ((Parser *) parser)->lexer->token_start;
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
	close_node(parser);
	return ACTION_DONE;
}

static ACTION
on_key(void *parser, char *key, bool is_null)
{
	((Parser *) parser)->key = key;
	return ACTION_DONE;
}

static ACTION
on_scalar(void *parser, char *token, JsonTokenType type)
{
	if (type == JSON_TOKEN_NUMBER)
		add_number(parser, token);
	else if (type == JSON_TOKEN_STRING)
		add_node(parser, DOCUMENT_STRING)->string = token;
	else
		add_node(parser, type == JSON_TOKEN_NULL ? DOCUMENT_NULL : DOCUMENT_BOOLEAN)->is_true =
		    type == JSON_TOKEN_TRUE;
	return ACTION_DONE;
}

Document *
document_parse(const char *json)
{
	Parser parser = {};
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

static void add_jsonb_container(Parser *parser, const JsonbValue *value);

static void
add_jsonb_value(Parser *parser, const JsonbValue *value)
{
	if (value->type == jbvBinary)
		add_jsonb_container(parser, value);
	else if (value->type == jbvNumeric)
		add_number(parser, DatumGetCString(DirectFunctionCall1(
		                       numeric_out, PointerGetDatum(value->val.numeric))));
	else if (value->type == jbvString)
		add_node(parser, DOCUMENT_STRING)->string =
		    pnstrdup(value->val.string.val, value->val.string.len);
	else
		add_node(parser, value->type == jbvNull ? DOCUMENT_NULL : DOCUMENT_BOOLEAN);
}

static void
add_jsonb_container(Parser *parser, const JsonbValue *value)
{
	JsonbContainer *container = value->val.binary.data;
	Document *node =
	    open_node(parser, JsonContainerIsObject(container) ? DOCUMENT_OBJECT : DOCUMENT_ARRAY);
	JsonbIterator *iterator = JsonbIteratorInit(container);
	JsonbIteratorToken token;
	JsonbValue part;

	node->binary = memcpy(palloc(sizeof(JsonbValue)), value, sizeof(JsonbValue));
	while ((token = JsonbIteratorNext(&iterator, &part, true)) != WJB_DONE)
		if (token == WJB_KEY)
			parser->key = pnstrdup(part.val.string.val, part.val.string.len);
		else if (token == WJB_VALUE || token == WJB_ELEM)
			add_jsonb_value(parser, &part);
	close_node(parser);
}

Document *
document_from_jsonb(Jsonb *jsonb)
{
	Parser parser = {};
	JsonbValue root;

	if (!JsonbExtractScalar(&jsonb->root, &root))
		JsonbToJsonbValue(jsonb, &root);
	add_jsonb_value(&parser, &root);
	return parser.open;
}

static void
build_jsonb(JsonBuilder *json, const Document *node)
{
	bool is_array = node->type == DOCUMENT_ARRAY;

	CHECK_FOR_INTERRUPTS();
	if (node->type == DOCUMENT_NUMBER)
		json_add_number(json, node->key, node->numbers[0]);
	else if (node->type == DOCUMENT_STRING)
		json_add_text(json, node->key, node->string);
	/* Only details are objects under a key, and they may hold any JSON. */
	else if (!is_array && node->key)
		json_add_jsonb(json, node->key, document_as_jsonb(node));
	else
	{
		(is_array ? json_open_array : json_open_object)(json, node->key);
		for (int i = 0; i < node->number_count; i++)
			json_add_number(json, NULL, node->numbers[i]);
		for (int i = 0; i < list_length(node->children); i++)
			build_jsonb(json, list_nth(node->children, i));
		(is_array ? json_close_array : json_close_object)(json);
	}
}

Jsonb *
document_to_jsonb(const Document *root)
{
	JsonBuilder json = {};

	build_jsonb(&json, root);
	return json_finish(&json);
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
			        errhint_known_names(child->key, known));
		if (seen & 1U << position)
			document_reject(child, "is given twice");
		seen |= 1U << position;
	}
}

Document *
document_find(const Document *object, const char *key)
{
	check_type(object, DOCUMENT_OBJECT);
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

const char *
document_string(const Document *value)
{
	check_type(value, DOCUMENT_STRING);
	return value->string;
}

int
document_choice(const Document *value, const char *const *choices)
{
	int position = 0;

	while (value && choices[position] && strcmp(choices[position], document_string(value)) != 0)
		position++;
	if (!choices[position])
		document_reject(value, psprintf("must be one of %s", quoted_names(choices)));
	return position;
}

int
document_integer(const Document *place, double number, int lowest, int highest)
{
	if (!(number >= lowest && number <= highest && number == floor(number)))
		document_reject(place, psprintf("has %g, where a whole number from %d to %d is needed",
		                                number, lowest, highest));
	return (int) number;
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
	if (object->binary)
		return JsonbValueToJsonb(object->binary);

	char *json = pnstrdup(object->start, object->end - object->start);

	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
}
