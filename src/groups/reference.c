#include "postgres.h"

#include "utils/builtins.h"

#include "core/base/work.h"
#include "core/groups/rate_gaps.h"
#include "groups/reference.h"
#include "reading/names.h"

[[noreturn]] static void
reject_shape(void)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("reference must be a JSON object of strings, numbers or booleans"),
	        errhint("Write it like {\"race\": \"White\"}."));
}

static char *
spec_value_text(const JsonbValue *value)
{
	if (value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);
	if (value->type == jbvBool)
		return value->val.boolean ? "true" : "false";
	if (value->type != jbvNumeric)
		reject_shape();
	return numeric_normalize(value->val.numeric);
}

static int
attribute_position(const GroupRequest *request, const SourceColumn *column)
{
	int position = column_position(request->groups, column->name);

	if (position >= 0)
		return position;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("reference names column \"%s\", which is not in groups", column->name),
	        errhint("Add it to groups, or take it out of reference."));
}

List *
reference_read(const Source *source, const GroupRequest *request, Jsonb *reference)
{
	List *values = NIL;

	for (int i = 0; i < list_length(request->groups); i++)
		values = lappend(values, NULL);
	if (!reference)
		return values;
	if (!JB_ROOT_IS_OBJECT(reference))
		reject_shape();

	JsonbIterator *iterator = JsonbIteratorInit(&reference->root);
	JsonbIteratorToken token;
	JsonbValue value;
	int position = 0;

	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		work_check_interrupts();
		if (token == WJB_KEY && request->membership &&
		    strcmp(spec_value_text(&value), MEMBERSHIP_ATTRIBUTE) != 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("with membership, reference must have the one key \"%s\"",
			               MEMBERSHIP_ATTRIBUTE),
			        errhint("Its value is the name of a column of groups."));
		if (token == WJB_KEY && !request->membership)
			position = attribute_position(
			    request, source_column(source, spec_value_text(&value), "reference"));
		else if (token == WJB_VALUE)
			lfirst(list_nth_cell(values, position)) = spec_value_text(&value);
	}
	return values;
}

/* Stands for a value that no row has. */
static const Category absent;

List *
reference_match(List *names, const GroupAudit *audit, bool must_occur)
{
	List *reference = NIL;

	for (int i = 0; i < list_length(names); i++)
	{
		const Categories *values = audit->attributes[i];
		const char *name = list_nth(names, i);
		const Category *found = name ? categories_find(values, name) : NULL;

		if (name && !found && must_occur && audit->people > 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("reference has \"%s\" for column \"%s\", but %s", name,
			               values->column->name,
			               is_unknown(&audit->request->reading->unknown, fold_spelling(name))
			                   ? "that means unknown"
			                   : "no row does"),
			        errdetail("The column has %s.", categories_list_values(values)),
			        errhint("Name one of them."));
		reference = lappend(reference, (void *) (name && !found ? &absent : found));
	}
	return reference;
}

static const Category *
wanted_value(List *reference, const GroupAudit *audit, const GroupTable *table, int attribute)
{
	return list_nth(reference,
	                list_length(table->attributes) > 1
	                    ? attribute
	                    : attribute_position(audit->request, linitial(table->attributes)));
}

bool
reference_applies(List *reference, const GroupAudit *audit, const GroupTable *table)
{
	for (int i = 0; i < list_length(table->attributes); i++)
		if (wanted_value(reference, audit, table, i))
			return true;
	return false;
}

static bool
has_values(List *reference, const GroupAudit *audit, const GroupTable *table,
           const GroupCounts *group)
{
	for (int i = 0; i < list_length(table->attributes); i++)
	{
		const Category *wanted = wanted_value(reference, audit, table, i);

		if (wanted && wanted != group->values[i])
			return false;
	}
	return true;
}

int
reference_find(List *reference, const GroupAudit *audit, const GroupTable *table, Metric metric)
{
	int largest = NO_GROUP;

	for (int i = 0; i < table->group_count; i++)
	{
		const GroupCounts *group = &table->groups[i];

		if (group_is_compared(table, group, metric) && has_values(reference, audit, table, group) &&
		    (largest == NO_GROUP ||
		     group_people(group, metric) > group_people(&table->groups[largest], metric)))
			largest = i;
	}
	return largest;
}
