#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"

#include "reading/prediction.h"
#include "risk/expression.h"
#include "risk/generated.h"

#define SOURCE_VARNO 1

/* For turning the source's own column numbers into positions in the expression's columns. */
typedef struct Numbering
{
	Expression *expression;
	const Source *source;
	RangeTblEntry *from;
	GeneratedColumns *generated; /* NULL leaves them as they are stored */
} Numbering;

typedef struct Replacement
{
	const Expression *expression;
	ParseState *outermost; /* or NULL */
	int depth;             /* of the query that gets the expression, under the source's query */
	ColumnReplacer replace;
	void *context;
} Replacement;

[[noreturn]] static void
reject_model(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("model %s", problem),
	        errhint("Pass what decides one row, as in 'approve(income, sex)'."));
}

/*
 * This parse mode takes all that may follow SELECT, so whatever is not the one target is refused.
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
analyse(const Source *source, const char *text)
{
	RawStmt *statement = parse_statement(psprintf("SELECT FROM %s", source->sql));
	ErrorContextCallback context;

	push_query_context(&context, text);
	castNode(SelectStmt, statement->stmt)->targetList = parse_target(text);

	Query *query = analyse_privately(statement, text);

	error_context_stack = context.previous;
	if (query->hasAggs || query->hasWindowFuncs || query->hasTargetSRFs)
		reject_model("must not call an aggregate, window or set-returning function");
	if (list_length(query->targetList) != 1)
		reject_model("must be one SQL expression");
	return query;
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
	row->row_format = is_named ? COERCE_EXPLICIT_CAST : COERCE_IMPLICIT_CAST;
	row->location = -1;
	return (Node *) row;
}

/* Where an outer join found no row, the column is NULL whatever its formula makes of NULLs. */
static Node *
unless_unmatched(Node *formula, Var *stored)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *unmatched = makeNode(CaseWhen);
	List *tests = NIL;
	ListCell *cell;

	foreach (cell, lappend(pull_vars_of_level(formula, (int) stored->varlevelsup), stored))
	{
		NullTest *test = makeNode(NullTest);

		test->arg = copyObject((Expr *) lfirst(cell));
		test->nulltesttype = IS_NULL;
		test->location = -1;
		tests = lappend(tests, test);
	}
	unmatched->expr = make_andclause(tests);
	unmatched->result = (Expr *) stored;
	choice->casetype = stored->vartype;
	choice->casecollid = stored->varcollid;
	choice->args = list_make1(unmatched);
	choice->defresult = (Expr *) formula;
	choice->location = unmatched->location = -1;
	return (Node *) choice;
}

static Node *
number_column(Var *var, replace_rte_variables_context *walk)
{
	const Numbering *numbering = walk->callback_arg;
	Expression *expression = numbering->expression;

	if (var->varattno == InvalidAttrNumber)
		return replace_rte_variables_mutator(spell_out_row(var, numbering->from), walk);

	const char *name = get_rte_attribute_name(numbering->from, var->varattno);
	const SourceColumn *column = var->varattno > 0
	                                 ? source_column(numbering->source, name, "model")
	                                 : source_system_column(numbering->source, name, var->vartype);
	Node *formula = numbering->generated ? generated_formula(numbering->generated, column) : NULL;

	if (!expression_reads(expression, column))
		expression->columns = lappend(expression->columns, (void *) column);
	var = copyObject(var);
	var->varattno = (AttrNumber) (column_position(expression->columns, column->name) + 1);
	if (!formula)
		return (Node *) var;
	IncrementVarSublevelsUp(formula, (int) var->varlevelsup, 0);
	return unless_unmatched(replace_rte_variables_mutator(formula, walk), var);
}

static Node *
number_columns(Node *tree, Numbering *numbering)
{
	return replace_rte_variables(tree, SOURCE_VARNO, 0, number_column, numbering, NULL);
}

Oid
expression_type(const Source *source, const char *text)
{
	return exprType((Node *) linitial_node(TargetEntry, analyse(source, text)->targetList)->expr);
}

Expression *
expression_parse(const Source *source, const char *text, List *sensitive, bool as_text)
{
	Expression *expression = palloc0(sizeof(Expression));
	Query *query = analyse(source, text);
	Node *tree = (Node *) linitial_node(TargetEntry, query->targetList)->expr;
	Numbering numbering = {expression, source, rt_fetch(SOURCE_VARNO, query->rtable)};

	expression->type = prediction_type(exprType(tree));
	expression->collation = exprCollation(tree);
	if (!OidIsValid(expression->type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("model must give " PREDICTION_TYPES ", but gives %s",
		               format_type_be(exprType(tree))),
		        errhint("Audit the decision, or cast the result to text."));
	if (as_text && expression->type != BOOLOID)
		expression->type = TEXTOID;
	expression->parameter.isnull = true;
	expression->has_subqueries = query->hasSubLinks;
	expression->is_immutable = !query->hasSubLinks && !contain_mutable_functions(tree);

	/*
	 * A hook such as pg_stat_statements's takes every location to lie in the text of the query that
	 * it is given. A tree that is read back from its text has none.
	 */
	tree = stringToNode(nodeToString(coerce_with_built_in_cast(tree, expression->type)));
	expression->as_stored = number_columns(tree, &numbering);
	numbering.generated = generated_columns(source, numbering.from, sensitive);
	expression->recomputed = number_columns(tree, &numbering);
	return expression;
}

bool
expression_reads(const Expression *expression, const SourceColumn *column)
{
	return column_position(expression->columns, column->name) >= 0 &&
	       column_position(expression->ignored, column->name) < 0;
}

static Node *
replace_column(Var *var, replace_rte_variables_context *walk)
{
	const Replacement *replacement = walk->callback_arg;
	const char *name =
	    ((SourceColumn *) list_nth(replacement->expression->columns, var->varattno - 1))->name;
	/* The parser also notes that the column's privileges are needed. */
	Node *column = replacement->outermost ? colNameToVar(replacement->outermost, name, true, -1)
	                                      : copyObject((Node *) var);

	/* The replacer works at the level of the expression itself, outside its subqueries. */
	castNode(Var, column)->varlevelsup = replacement->depth;

	Node *other = replacement->replace
	                  ? replacement->replace((Var *) column, name, replacement->context)
	                  : NULL;

	if (other)
		column = other;
	IncrementVarSublevelsUp(column, (int) var->varlevelsup - replacement->depth, 0);
	return column;
}

Node *
expression_build(const Expression *expression, ParseState *parser, ColumnReplacer replace,
                 void *context)
{
	Replacement replacement = {expression, parser, 0, replace, context};
	Node *tree = copyObject(replace ? expression->recomputed : expression->as_stored);

	if (parser)
		parser->p_hasSubLinks |= expression->has_subqueries;
	for (; parser && replacement.outermost->parentParseState; replacement.depth++)
		replacement.outermost = replacement.outermost->parentParseState;
	IncrementVarSublevelsUp(tree, replacement.depth, 0);
	return replace_rte_variables(tree, SOURCE_VARNO, replacement.depth, replace_column,
	                             &replacement, NULL);
}
