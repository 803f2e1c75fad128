#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/varlena.h"

#include "model/encoder.h"
#include "model/numbers.h"
#include "pg/arguments.h"
#include "pg/compat.h"
#include "pg/scan.h"
#include "risk/audited_model.h"

typedef struct Evaluated
{
	MemoryContext memory;
	const Model *model;
} Evaluated;

typedef struct EncoderSearch
{
	const Source *source;
	const char *schema;
	List *columns; /* the expression's */
	List *encoders;
} EncoderSearch;

/* InvalidOid for one that ALTER EXTENSION UPDATE has yet to add. */
static Oid
extension_type(const char *schema, const char *name)
{
	return LookupTypeNameOid(NULL,
	                         makeTypeNameFromNameList(textToQualifiedNameList(
	                             cstring_to_text(psprintf("%s.%s", schema, name)))),
	                         true);
}

AuditedModel
argument_audited_model(FunctionCallInfo fcinfo, bool is_forest)
{
	int last = PG_NARGS() - 1;

	if (!is_forest)
		return (AuditedModel){argument_text(fcinfo, 1, "model"), 0, NAN};
	return (AuditedModel){
	    NULL, argument_required(fcinfo, 1, "model"),
	    PG_ARGISNULL(last) ? NAN
	                       : check_range(PG_GETARG_FLOAT8(last), "threshold", -INFINITY, INFINITY)};
}

static void
keep_model(TupleTableSlot *row, void *context)
{
	Evaluated *evaluated = context;

	MemoryContextSwitchTo(evaluated->memory);
	evaluated->model =
	    row->tts_isnull[0] ? NULL : (const Model *) PG_DETOAST_DATUM_COPY(row->tts_values[0]);
}

/* Of an expression that has been parsed on its own, and that reads no column. */
static const Model *
evaluate_model(const Source *source, const char *text)
{
	Evaluated evaluated = {CurrentMemoryContext};

	source_scan(source, &(SourceScan){.query = psprintf("SELECT %s", text),
	                                  .handle_row = keep_model,
	                                  .context = &evaluated});
	if (!evaluated.model)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		        errmsg("the stored model is NULL, so the audit would test nothing"),
		        errhint("Look for a lookup that finds no row."));
	return evaluated.model;
}

/* A user's own function of that name could take anything. */
static bool
is_encode(Oid function, const Node *first, const char *schema)
{
	Oid type = exprType(first);

	return strcmp(get_func_name(function), "ef_encode") == 0 &&
	       (type == extension_type(schema, "ef_forest") ||
	        type == extension_type(schema, "ef_mixture") ||
	        type == extension_type(schema, "ef_neighbors"));
}

/*
 * A value for each of the source's columns, or NIL if the node is not its whole row. There a
 * dropped column is a constant, and a recomputed one a CASE.
 */
static List *
whole_row_values(Node *node, const EncoderSearch *search)
{
	List *values = NIL;
	ListCell *cell;

	if (!IsA(node, RowExpr))
		return NIL;
	foreach (cell, ((RowExpr *) node)->args)
	{
		const Var *value = lfirst(cell);

		if (IsA(value, Const))
			continue;
		if (IsA(value, Var)
		        ? ((SourceColumn *) list_nth(search->columns, value->varattno - 1))->position !=
		              list_length(values)
		        : !IsA(value, CaseExpr))
			return NIL;
		values = lappend(values, lfirst(cell));
	}
	return list_length(values) == search->source->columns->natts ? values : NIL;
}

/*
 * Finds the calls of ef_encode() with one model for the source's whole row. In the copy that it
 * returns, each has given way to the values that its model reads.
 */
static Node *
find_encoders(Node *node, void *context)
{
	EncoderSearch *search = context;
	List *arguments = node && IsA(node, FuncExpr) ? ((FuncExpr *) node)->args : NIL;
	List *row = list_length(arguments) == 2 ? whole_row_values(lsecond(arguments), search) : NIL;
	List *read = NIL;
	ListCell *cell;

	if (row == NIL ||
	    !is_encode(((FuncExpr *) node)->funcid, linitial(arguments), search->schema) ||
	    contain_vars_of_level(linitial(arguments), 0))
		return expression_tree_mutator(node, find_encoders, context);

	const char *model = deparse_expression(linitial(arguments), NIL, false, false);
	Encoder *encoder = encoder_new(evaluate_model(search->source, model), search->source->columns);

	search->encoders = lappend(search->encoders, encoder);
	foreach (cell, encoder_columns(encoder))
		read = lappend(read, list_nth(row, lfirst_int(cell)));
	return (Node *) read;
}

static List *
columns_outside(Node *tree, List *columns)
{
	List *outside = list_copy(columns);
	ListCell *cell;

	foreach (cell, pull_vars_of_level(tree, 0))
		outside = list_delete_ptr(outside, list_nth(columns, lfirst_node(Var, cell)->varattno - 1));
	return outside;
}

/* A parameter is not copied with each copy of the expression, as a constant would be. */
static Node *
with_parameter(Node *node, void *type)
{
	if (!node || !IsA(node, Const) || ((Const *) node)->consttype != *(Oid *) type)
		return expression_tree_mutator(node, with_parameter, type);

	Param *parameter = makeNode(Param);

	*parameter = (Param){parameter->xpr, PARAM_EXTERN, 1, *(Oid *) type, -1, InvalidOid, -1};
	return (Node *) parameter;
}

static char *
forest_sql(const Source *source, const Model *model, const Encoder *encoder, double threshold,
           const char *schema)
{
	char *forest = psprintf("NULL::%s.ef_forest", schema);
	StringInfoData columns;
	StringInfoData names;
	ListCell *cell;

	initStringInfo(&columns);
	initStringInfo(&names);
	foreach (cell, encoder_columns(encoder))
	{
		const char *name = NameStr(TupleDescAttr(source->columns, lfirst_int(cell))->attname);

		appendStringInfo(&columns, ", %s", source_column(source, name, "model")->sql);
		appendStringInfo(&names, ", %s", quote_literal_cstr(name));
	}

	char *row = psprintf("%s, %s.envyfree_encode(%s, ROW(%s), ARRAY[%s]::pg_catalog.text[])",
	                     forest, schema, forest, columns.data + 2, names.data + 2);

	if (!isnan(threshold))
		return psprintf("%s.ef_score(%s) OPERATOR(pg_catalog.>=) '%s'::pg_catalog.float8", schema,
		                row, number_text(threshold));
	if (model_detail(model, "outcomes"))
		return psprintf("%s.ef_label(%s, %s.ef_predict(%s))", schema, forest, schema, row);
	return psprintf("%s.ef_predict(%s)", schema, row);
}

Expression *
audited_expression(const Source *source, AuditedModel model, List *sensitive,
                   const Reading *reading)
{
	/* Codes for unknown are found in text. */
	bool as_text = reading->unknown.has_numbers;
	Oid type = extension_type(reading->schema, "ef_forest");

	if (model.text && expression_type(source, model.text) != type)
	{
		Expression *expression = expression_parse(source, model.text, sensitive, as_text);
		EncoderSearch search = {source, reading->schema, expression->columns};

		if (!isnan(model.threshold))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("threshold is for a model that is a forest"),
			        errhint("Write the comparison into the expression."));
		expression->ignored =
		    columns_outside(find_encoders(expression->recomputed, &search), expression->columns);
		expression->encoders = search.encoders;
		return expression;
	}

	const Model *forest = model.text ? evaluate_model(source, model.text)
	                                 : (const Model *) PG_DETOAST_DATUM(model.forest);
	Encoder *encoder = encoder_new(forest, source->columns);
	Expression *expression = expression_parse(
	    source, forest_sql(source, forest, encoder, model.threshold, reading->schema), sensitive,
	    as_text);

	expression->as_stored = with_parameter(expression->as_stored, &type);
	expression->recomputed = with_parameter(expression->recomputed, &type);
	expression->parameter = (ParamExternData){PointerGetDatum(forest), false, 0, type};
	expression->encoders = list_make1(encoder);
	return expression;
}
