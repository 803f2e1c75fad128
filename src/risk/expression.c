#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parse_relation.h"
#include "parser/parse_target.h"
#include "parser/parser.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"

#include "pg/scan.h"
#include "risk/expression.h"
#include "risk/prediction.h"

#define SOURCE_VARNO 1

typedef struct Replacement
{
	RangeTblEntry *source;
	int depth; /* of the query that gets the expression, under the source's query */
	ColumnReplacer replace;
	void *context;
} Replacement;

static __attribute__((noreturn)) void
reject_model(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("model %s", problem),
	        errhint("Pass what decides one row, as in 'approve(income, sex)'."));
}

/* This parse mode takes all that may follow SELECT, so whatever is not the one target is refused.
 */
static List *
parse_target(const char *text)
{
	SelectStmt *select =
	    (SelectStmt *) linitial_node(RawStmt, raw_parser(text, RAW_PARSE_PLPGSQL_EXPR))->stmt;
	SelectStmt *bare = makeNode(SelectStmt);

	bare->targetList = select->targetList;
	bare->limitOption = select->limitOption;
	if (list_length(select->targetList) != 1 ||
	    linitial_node(ResTarget, select->targetList)->name || !equal(select, bare))
		reject_model("must be one SQL expression");
	return select->targetList;
}

static Query *
analyse(const Source *source, List *targets, const char *text)
{
	RawStmt *statement =
	    linitial(raw_parser(psprintf("SELECT FROM %s", source->sql), RAW_PARSE_DEFAULT));
	QueryEnvironment *environment = create_queryEnv();

	if (source->kept)
		register_ENR(environment, source->kept);
	castNode(SelectStmt, statement->stmt)->targetList = copyObject(targets);
	return parse_analyze_fixedparams(statement, text, NULL, 0, environment);
}

static List *
columns_read(const Source *source, Query *query)
{
	RangeTblEntry *table = rt_fetch(SOURCE_VARNO, query->rtable);
	List *names = table->eref->colnames;
	Bitmapset *numbers = NULL;
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, pull_vars_of_level((Node *) query->targetList, 0))
		if (lfirst_node(Var, cell)->varattno >= 0)
			numbers = bms_add_member(numbers, lfirst_node(Var, cell)->varattno);

	/* Number 0 is the whole row, and a dropped column has an empty name. */
	for (int i = 0; i < list_length(names); i++)
		if ((bms_is_member(0, numbers) || bms_is_member(i + 1, numbers)) &&
		    strVal(list_nth(names, i))[0] != '\0')
			columns = lappend(columns, source_column(source, strVal(list_nth(names, i)), "model"));
	return columns;
}

Expression *
expression_parse(const Source *source, const char *text)
{
	Expression *expression = palloc0(sizeof(Expression));
	ErrorContextCallback context;

	scan_push_query_context(&context, text);
	expression->raw_targets = parse_target(text);

	Query *query = analyse(source, expression->raw_targets, text);

	error_context_stack = context.previous;
	if (query->hasAggs || query->hasWindowFuncs || query->hasTargetSRFs)
		reject_model("must not call an aggregate, window or set-returning function");
	if (list_length(query->targetList) != 1)
		reject_model("must be one SQL expression");

	Node *tree = (Node *) linitial_node(TargetEntry, query->targetList)->expr;

	expression->type = prediction_type(exprType(tree));
	if (!OidIsValid(expression->type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("model must give " PREDICTION_TYPES ", but gives %s",
		               format_type_be(exprType(tree))),
		        errhint("Audit the decision, or cast the result to text."));
	expression->text_length = strlen(text);
	expression->columns = columns_read(source, query);
	expression->is_immutable = !query->hasSubLinks && !contain_mutable_functions(tree);
	return expression;
}

bool
expression_reads(const Expression *expression, const SourceColumn *column)
{
	ListCell *cell;

	foreach (cell, expression->columns)
		if (strcmp(((SourceColumn *) lfirst(cell))->name, column->name) == 0)
			return true;
	return false;
}

/* A reference to the whole row, as in approve(applicants), as a row of its columns. */
static Node *
spell_out_row(const Var *whole, RangeTblEntry *source)
{
	RowExpr *row = makeNode(RowExpr);
	bool is_named = whole->vartype != RECORDOID;

	expandRTE(source, SOURCE_VARNO, (int) whole->varlevelsup,
#if PG_VERSION_NUM >= 180000
	          VAR_RETURNING_DEFAULT,
#endif
	          -1, is_named, is_named ? NULL : &row->colnames, &row->args);
	row->row_typeid = whole->vartype;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->location = -1;
	return (Node *) row;
}

static Node *
replace_column(Var *var, replace_rte_variables_context *walk)
{
	const Replacement *replacement = walk->callback_arg;

	if (var->varattno == InvalidAttrNumber)
		return replace_rte_variables_mutator(spell_out_row(var, replacement->source), walk);

	/* The replacer works at the level of the expression itself, outside its subqueries. */
	Var *column = copyObject(var);

	column->varlevelsup = replacement->depth;

	Node *other = replacement->replace(
	    column, get_rte_attribute_name(replacement->source, var->varattno), replacement->context);

	if (!other)
		return copyObject((Node *) var);
	IncrementVarSublevelsUp(other, (int) var->varlevelsup - replacement->depth, 0);
	return other;
}

Node *
expression_build(const Expression *expression, ParseState *parser, ColumnReplacer replace,
                 void *context)
{
	Replacement replacement = {.replace = replace, .context = context};
	ParseState *outermost = parser;

	for (; outermost->parentParseState; outermost = outermost->parentParseState)
		replacement.depth++;
	replacement.source = rt_fetch(SOURCE_VARNO, outermost->p_rtable);

	/* Names resolve in the source's query, so no name of ours can capture one of the user's. */
	List *targets = transformTargetList(outermost, copyObject(expression->raw_targets),
	                                    EXPR_KIND_SELECT_TARGET);
	Node *tree = (Node *) linitial_node(TargetEntry, targets)->expr;

	tree = coerce_with_built_in_cast(tree, expression->type);
	parser->p_hasSubLinks |= outermost->p_hasSubLinks;
	IncrementVarSublevelsUp(tree, replacement.depth, 0);
	if (!replace)
		return tree;
	return replace_rte_variables(tree, SOURCE_VARNO, replacement.depth, replace_column,
	                             &replacement, NULL);
}
