#include "postgres.h"

#include "catalog/pg_type.h"

#include "core/base/work.h"
#include "ensemble/coding.h"
#include "reading/names.h"

static Categories *
classes_new(Reading *reading, const SourceColumn *column, bool is_text)
{
	SourceColumn *element = WORK_ALLOC(SourceColumn, 1);

	*element = (SourceColumn){.name = column->name,
	                          .argument = column->argument,
	                          .type = is_text ? TEXTOID : INT8OID,
	                          .collation = column->collation};
	return categories_new(reading, element, READ_AS_CLASSES, MAX_OUTCOMES);
}

Coding
coding_new(Reading *reading, const SourceColumn *predictions, const SourceColumn *label,
           bool is_text)
{
	return (Coding){classes_new(reading, predictions, is_text),
	                classes_new(reading, label, is_text)};
}

static void
add_class(Categories *classes, const VoteRow *row, int position)
{
	categories_add(classes,
	               row->is_text ? PointerGetDatum(row->texts[position])
	                            : Int64GetDatum(row->values[position]),
	               false, 1);
}

void
coding_add(Coding *coding, const VoteRow *row, const uint16_t *ranks, int members)
{
	bool seen[MAX_ROW_LABELS];

	memset(seen, 0, row->count);
	for (int member = 0; member < members; member++)
		if (!seen[ranks[member]])
		{
			seen[ranks[member]] = true;
			add_class(coding->predicted, row, member);
		}
	add_class(coding->labelled, row, row->count - 1);
}

/* Votes are compared one row at a time, and there Y is never T. */
static bool
is_predicted(const Coding *coding, const char *label)
{
	const Category *found = categories_find(coding->predicted, label);

	if (!found)
		return false;

	ClassName predicted = class_name_of(category_name(found));
	ClassName labelled = class_name_of(label);

	return predicted.truth == NO_TRUTH || same_class(&predicted, &labelled);
}

void
coding_check(Coding *coding)
{
	const char *stranger = NULL;
	int shared = 0;
	ListCell *cell;

	categories_finish(coding->predicted);
	categories_finish(coding->labelled);

	int predicted = list_length(coding->predicted->sorted);
	int labelled = list_length(coding->labelled->sorted);

	foreach (cell, coding->labelled->sorted)
		if (is_predicted(coding, category_name(lfirst(cell))))
			shared++;
		else
			stranger = category_name(lfirst(cell));
	/* Among more than two classes, a rare one may well be missing from either side. */
	if (stranger && labelled > 1 && (shared == 0 || (labelled == 2 && predicted == 2)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("label column \"%s\" does not have the classes of predictions",
		               coding->labelled->column->name),
		        errdetail("It has \"%s\", but the members predict %s.", stranger,
		                  categories_list_values(coding->predicted)),
		        errhint("Pass a SELECT that spells them alike."));
}
