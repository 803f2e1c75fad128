/*
 * The user's `model`: one SQL expression over a source's columns. It is parsed alone and enters
 * queries as a tree, never as text, so nothing in it can reach the query around it.
 */
#ifndef ENVYFREE_RISK_EXPRESSION_H
#define ENVYFREE_RISK_EXPRESSION_H

#include "parser/parse_node.h"

#include "pg/source.h"

typedef struct Expression
{
	List *raw_targets; /* the one ResTarget, as parsed */
	size_t text_length;
	Oid type;      /* a prediction_type() */
	List *columns; /* the SourceColumns that it reads */
	bool is_immutable;
} Expression;

extern Expression *expression_parse(const Source *source, const char *text);
extern bool expression_reads(const Expression *expression, const SourceColumn *column);

/* Says what to read in place of a column, given as its Var and its name; NULL for no change. */
typedef Node *(*ColumnReplacer)(Var *column, const char *name, void *context);

/*
 * For a parser hook: the expression with columns replaced, if `replace` is not NULL. The source is
 * the only FROM item of the outermost query, and `parser` is of that query or of one inside it.
 */
extern Node *expression_build(const Expression *expression, ParseState *parser,
                              ColumnReplacer replace, void *context);

#endif
