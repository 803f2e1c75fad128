#include "postgres.h"

#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "groups/request.h"
#include "pg/arguments.h"

/* GROUP BY cannot take a type without equality, such as json, so that is read as text. */
static const SourceColumn *
groupable_column(const SourceColumn *column)
{
	if (OidIsValid(lookup_type_cache(column->type, TYPECACHE_EQ_OPR)->eq_opr))
		return column;

	SourceColumn *as_text = palloc(sizeof(SourceColumn));

	*as_text = *column;
	as_text->sql = column_as_text(column);
	as_text->type = TEXTOID;
	return as_text;
}

static void
reject_together(const char *one, const char *other)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("%s and %s cannot be used together", one, other),
	        errhint("Leave one of them out."));
}

static void
check_holds_classes(const SourceColumn *column)
{
	if (column && type_is_array(column->type))
		reject_column_type(column, "a boolean, a number or text");
}

static List *
groupable_columns(List *columns)
{
	List *groupable = NIL;
	ListCell *cell;

	foreach (cell, columns)
		groupable = lappend(groupable, (void *) groupable_column(lfirst(cell)));
	return groupable;
}

void
group_request_settle(GroupRequest *request)
{
	const char *score_rule = request->above_median ? "above_median" : "threshold";

	check_confidence(request->confidence);
	check_holds_classes(request->prediction);
	check_holds_classes(request->label);
	if (request->above_median && !isnan(request->threshold))
		reject_together("threshold", "above_median");
	if (request->multiclass && (request->positive || request_has_score(request)))
		reject_together("multiclass", request->positive ? "positive" : score_rule);
	request->groups = groupable_columns(request->groups);
	request->within = groupable_columns(request->within);
	request->prediction = groupable_column(request->prediction);
	if (request->label)
		request->label = groupable_column(request->label);
	if (request->weight)
		request->weight = reading_numbers(request->reading, request->weight, "a number");
	if (!request_has_score(request))
		return;
	request->prediction = reading_numbers(request->reading, request->prediction,
	                                      psprintf("a number to use %s", score_rule));
	if (request->positive && !request->label)
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("with %s, positive names a class of the label, but there is no label",
		           score_rule),
		    errhint("High scores are positive. For low ones, pass a SELECT that negates them."));
}
