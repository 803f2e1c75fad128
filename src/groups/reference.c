#include "postgres.h"

#include "utils/builtins.h"

#include "core/base/work.h"
#include "core/groups/rate_gaps.h"
#include "groups/reference.h"

static __attribute__((noreturn)) void
reject_shape(void)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("reference must be a JSON object of strings, numbers or booleans"),
	        errhint("Write it like {\"race\": \"White\"}."));
}

static char *
value_text(const JsonbValue *value)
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
		if (token == WJB_KEY)
			position =
			    attribute_position(request, source_column(source, value_text(&value), "reference"));
		else if (token == WJB_VALUE)
			lfirst(list_nth_cell(values, position)) = value_text(&value);
	}
	return values;
}

static bool
has_values(List *reference, const GroupAudit *audit, const GroupTable *table,
           const GroupCounts *group)
{
	for (int i = 0; i < list_length(table->attributes); i++)
	{
		int position = list_length(table->attributes) > 1
		                   ? i
		                   : attribute_position(audit->request, linitial(table->attributes));
		const char *wanted = list_nth(reference, position);

		if (wanted && (!group->values[i] || strcmp(wanted, group->values[i]) != 0))
			return false;
	}
	return true;
}

static bool
is_present(List *reference, const GroupAudit *audit, const SourceColumn *column)
{
	ListCell *cell;

	foreach (cell, audit->tables)
	{
		const GroupTable *table = lfirst(cell);

		work_check_interrupts();
		if (list_length(table->attributes) == 1 && linitial(table->attributes) == column)
			for (int i = 0; i < table->group_count; i++)
				if (has_values(reference, audit, table, &table->groups[i]))
					return true;
	}
	return false;
}

void
reference_check(List *reference, const GroupAudit *audit)
{
	for (int i = 0; i < list_length(reference) && audit->people > 0; i++)
	{
		const SourceColumn *column = list_nth(audit->request->groups, i);
		const char *wanted = list_nth(reference, i);

		if (wanted && !is_present(reference, audit, column))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("reference has \"%s\" for column \"%s\", but no row does", wanted,
			               column->name),
			        errhint("Spell it as in the subject column, in the same letter case."));
	}
}

int
reference_find(List *reference, const GroupAudit *audit, const GroupTable *table, Metric metric)
{
	int largest = NO_GROUP;

	for (int i = 0; i < table->group_count; i++)
	{
		const GroupCounts *group = &table->groups[i];

		if (group_is_compared(audit, group, metric) && has_values(reference, audit, table, group) &&
		    (largest == NO_GROUP ||
		     group_people(group, metric) > group_people(&table->groups[largest], metric)))
			largest = i;
	}
	return largest;
}
