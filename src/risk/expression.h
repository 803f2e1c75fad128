/*
 * The user's `model`: one SQL expression over a source's columns. It is parsed alone and enters
 * queries as a tree, never as text, so nothing in it can reach the query around it.
 */
#ifndef ENVYFREE_RISK_EXPRESSION_H
#define ENVYFREE_RISK_EXPRESSION_H

#include "nodes/params.h"
#include "parser/parse_node.h"

#include "pg/source.h"

/* In the trees, a Var's number is a position in `columns`, and no node has a location. */
typedef struct Expression
{
	Node *as_stored;
	Node *recomputed; /* with formulas for the generated columns that follow a sensitive one */
	Oid type;         /* a prediction_type() */
	Oid collation;
	List *columns; /* the SourceColumns that the two read */
	List *ignored; /* those of them that only go to stored models without such a feature */
	bool has_subqueries;
	bool is_immutable;
	ParamExternData parameter; /* that the trees may read as $1 */
	List *encoders;            /* of the stored models that it gives the source's rows to */
} Expression;

/* Call it before source_keep(). `sensitive` is a List of SourceColumns. With `as_text`, numbers are
 * cast to text. */
extern Expression *expression_parse(const Source *source, const char *text, List *sensitive,
                                    bool as_text);
extern Oid expression_type(const Source *source, const char *text);
extern bool expression_reads(const Expression *expression, const SourceColumn *column);

/* Says what to read in place of a column, given as its Var and its name; NULL for no change. */
typedef Node *(*ColumnReplacer)(Var *column, const char *name, void *context);

/*
 * A copy of the expression: as stored if `replace` is NULL, else recomputed from replaced columns.
 * In a parser hook, the source is the only FROM item of the outermost query, and `parser` is of
 * that query or of one inside it. With no parser the copy is for no query, only to be looked at.
 */
extern Node *expression_build(const Expression *expression, ParseState *parser,
                              ColumnReplacer replace, void *context);

#endif
