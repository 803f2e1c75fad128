#include "postgres.h"

#include "catalog/pg_collation.h"
#include "utils/float.h"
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

bool
request_favors_low(const GroupRequest *request)
{
	if (request->favorable == NIL)
		return false;

	ClassName name = class_name_of(linitial(request->favorable));
	bool is_low = name.truth == false || strcmp(name.folded, "low") == 0;

	if (list_length(request->favorable) > 1 ||
	    !(is_low || name.truth == true || strcmp(name.folded, "high") == 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("favorable must be low or high for a score, but is \"%s\"", name.text),
		        errhint("It says which scores are good for the person."));
	return is_low;
}

static void
check_min_size(double min_size)
{
	if (!(min_size > 0 && min_size < INFINITY) || (min_size > 1 && min_size != floor(min_size)))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("min_size must be a number of people, or a share above 0 and below 1, but is %s",
		           float8out_internal(min_size)));
}

static void
check_class_names(const GroupRequest *request, const char *score_rule)
{
	const char *named = request->positive         ? "positive"
	                    : request->label_positive ? "label_positive"
	                    : request->favorable      ? "favorable"
	                                              : NULL;

	if (request->multiclass && (named || request_has_score(request)))
		reject_together("multiclass", named ? named : score_rule);
	if (request->label_positive && !request->label)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("label_positive needs a label"));
	if (!request_has_score(request))
		return;
	request_favors_low(request);
	if (request->positive && request->label_positive)
		reject_together(psprintf("with %s, positive", score_rule), "label_positive");
	if (request->positive && !request->label)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("with %s, positive names a class of the label, but there is no label",
		               score_rule),
		        errhint("High scores are positive. If low ones are good for the person, set "
		                "favorable to low."));
}

static void
settle_membership(GroupRequest *request)
{
	SourceColumn *attribute = palloc(sizeof(SourceColumn));
	ListCell *cell;

	if (request->multiclass || request->above_median)
		reject_together("membership", request->multiclass ? "multiclass" : "above_median");
	if (list_length(request->groups) > MAX_MEMBERSHIPS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("with membership, groups can have at most %d columns", MAX_MEMBERSHIPS));
	foreach (cell, request->groups)
		request->chances =
		    lappend(request->chances,
		            (void *) reading_numbers(request->reading, lfirst(cell), "a probability"));
	*attribute = (SourceColumn){
	    MEMBERSHIP_ATTRIBUTE, "NULL::pg_catalog.text", "groups", -1, TEXTOID, C_COLLATION_OID};
	request->groups = list_make1(attribute);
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
	check_min_size(request->min_size);
	check_class_names(request, score_rule);
	if (request->membership)
		settle_membership(request);
	request->groups = groupable_columns(request->groups);
	request->within = groupable_columns(request->within);
	if (request->prediction)
		request->prediction = groupable_column(request->prediction);
	if (request->label)
		request->label = groupable_column(request->label);
	if (request->weight)
		request->weight = reading_numbers(request->reading, request->weight, "a number");
	if (request->count)
		request->count = reading_numbers(request->reading, request->count, "a number");
	if (request->person)
		request->person = groupable_column(request->person);
	if (request_has_score(request))
		request->prediction = reading_numbers(
		    request->reading, request->prediction,
		    request->tries_thresholds ? "a number" : psprintf("a number to use %s", score_rule));
}
