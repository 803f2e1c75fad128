#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "core/base/work.h"
#include "groups/classes.h"
#include "reading/names.h"

/* The predictions or the labels, and which audited class each of their categories is. */
typedef struct ClassColumn
{
	const Categories *categories; /* NULL for scores, and without a label */
	int *class_at;                /* by the category's position */
} ClassColumn;

static int
class_count(const ClassColumn *column)
{
	return column->categories ? list_length(column->categories->sorted) : 0;
}

static ClassColumn
class_column(const Categories *categories)
{
	ClassColumn column = {categories};

	column.class_at = WORK_ALLOC(int, class_count(&column));
	for (int i = 0; i < class_count(&column); i++)
		column.class_at[i] = NO_CLASS;
	return column;
}

static bool
has_words(const Categories *categories)
{
	return column_has_words(categories->column) && !categories->are_numbers;
}

static char *
describe(const Categories *categories)
{
	return psprintf("Column \"%s\" has %s.", categories->column->name,
	                categories_list_values(categories));
}

/* Gives the class to the category that `name` stands for, and returns that. NULL if there is none.
 */
static const Category *
assign_class(ClassColumn *column, const char *name, int class_index)
{
	const Category *found = column->categories ? categories_find(column->categories, name) : NULL;

	work_check_interrupts();
	if (found && column->class_at[found->position] == NO_CLASS)
		column->class_at[found->position] = class_index;
	return found;
}

[[noreturn]] static void
reject_positive(const Categories *categories, const char *positive)
{
	const char *argument = categories->column->argument;

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        positive ? errmsg("%s has no class \"%s\"", argument, positive)
	                 : errmsg("%s does not say which class is positive", argument),
	        errdetail("%s", describe(categories)),
	        errhint("Name one of them%s, or pass a SELECT that makes it a boolean. Codes for a "
	                "missing value go in unknown.",
	                positive ? "" : " in positive"));
}

/*
 * Whether the column only says yes or no to a class that the other one names. 0 and 1 cannot beside
 * the class 2, nor "F" beside "F" and "M": there the two columns code the same classes.
 */
static bool
is_flag_for(const ClassColumn *column, const ClassColumn *other, const char *positive)
{
	const Categories *own = column->categories;
	ClassName name = class_name_of(positive);

	if (class_count(column) == 0 || !own->are_booleans || name.truth != NO_TRUTH)
		return false;
	if (has_words(own))
		return class_count(other) > 0 &&
		       !categories_find(other->categories, category_name(linitial(own->sorted)));
	return !own->are_numbers || isnan(name.number);
}

/* Marks the positive class in one column, where it must occur. */
static const Category *
mark_positive(ClassColumn *column, const char *positive, bool is_flag, const GroupRequest *request)
{
	if (!is_flag && class_count(column) > request->allows_one_class &&
	    categories_lack_class(column->categories, positive))
		reject_positive(column->categories, positive);
	return assign_class(column, is_flag ? "true" : positive, 0);
}

/* The name of a class that no row has, as the column would spell it. */
static const char *
absent_name(const Categories *categories, const char *positive)
{
	int truth = class_name_of(positive).truth;

	if (!categories || has_words(categories) || truth == NO_TRUTH)
		return positive;
	if (categories->column->type == BOOLOID)
		return truth ? "true" : "false";
	return truth ? "1" : "0";
}

static bool
has_class(const ClassColumn *column, const char *name)
{
	return column->categories && categories_find(column->categories, name);
}

/* One text names several classes as '{a,b}', unless a class is called just that. */
static List *
split_names(List *names, const ClassColumn *column, const ClassColumn *other)
{
	const char *name = list_length(names) == 1 ? linitial(names) : "";

	if (name[0] != '{' || has_class(column, name) || has_class(other, name))
		return names;

	ArrayType *array =
	    DatumGetArrayTypeP(OidInputFunctionCall(F_ARRAY_IN, (char *) name, TEXTOID, -1));
	List *split = NIL;
	Datum *elements;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, NULL, &count);
	for (int i = 0; i < count; i++)
		split = lappend(split, TextDatumGetCString(elements[i]));
	return count > 0 ? split : names;
}

/* Marks each class, and returns their names as the column spells them: "High or Medium". */
static const char *
mark_classes(ClassColumn *column, List *names, bool is_flag, const GroupRequest *request)
{
	StringInfoData joined;
	ListCell *cell;

	initStringInfo(&joined);
	foreach (cell, names)
	{
		const Category *found = mark_positive(column, lfirst(cell), is_flag, request);

		appendStringInfo(&joined, "%s%s", foreach_current_index(cell) > 0 ? " or " : "",
		                 found ? category_name(found)
		                       : absent_name(column->categories, lfirst(cell)));
	}
	return joined.data;
}

static bool
is_two_valued(const ClassColumn *column)
{
	return !column->categories || column->categories->are_booleans;
}

/* Among named classes the favourable ones are the positive ones, if the label has the same classes.
 */
static List *
positive_names(const ClassColumn *predictions, const ClassColumn *labels,
               const GroupRequest *request)
{
	if (request->positive)
		return split_names(request->positive, predictions, labels);
	if (!is_two_valued(predictions) && (request->favorable || request->label_positive))
	{
		if (request->label_positive || (class_count(labels) > 0 && is_two_valued(labels)))
			reject_positive(predictions->categories, NULL);
		return split_names(request->favorable, predictions, labels);
	}
	if (!request->label_positive && !is_two_valued(labels))
		reject_positive(labels->categories, NULL);
	return list_make1("true");
}

static void
find_positive_class(Classes *classes, ClassColumn *predictions, ClassColumn *labels,
                    const GroupRequest *request)
{
	List *positive = positive_names(predictions, labels, request);
	List *of_label =
	    request->label_positive ? split_names(request->label_positive, labels, labels) : positive;
	bool is_score = !predictions->categories;
	bool prediction_is_flag = is_score || (!request->label_positive &&
	                                       is_flag_for(predictions, labels, linitial(positive)));
	bool label_is_flag =
	    !request->label_positive && is_flag_for(labels, predictions, linitial(positive));

	if (prediction_is_flag && (label_is_flag || (!labels->categories && !is_score)))
		reject_positive(is_score ? labels->categories : predictions->categories,
		                linitial(positive));

	const char *predicted = mark_classes(predictions, positive, prediction_is_flag, request);
	const char *labelled = mark_classes(labels, of_label, label_is_flag, request);

	classes->names = list_make1((char *) (prediction_is_flag ? labelled : predicted));
	classes->label_positive = label_is_flag ? list_make1("true") : of_label;
}

static List *
find_every_class(ClassColumn *predictions, ClassColumn *labels)
{
	List *names = NIL;
	bool overlap = false;

	for (int i = 0; i < class_count(predictions); i++)
	{
		const char *name = category_name(list_nth(predictions->categories->sorted, i));

		predictions->class_at[i] = i;
		overlap |= assign_class(labels, name, i) != NULL;
		names = lappend(names, (char *) name);
	}
	if (!overlap && class_count(labels) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("prediction and label have no class in common"),
		        errdetail("%s %s", describe(predictions->categories), describe(labels->categories)),
		        errhint("Pass a SELECT that spells them alike, or positive with a boolean label."));
	for (int i = 0; i < class_count(labels); i++)
		if (labels->class_at[i] == NO_CLASS)
		{
			labels->class_at[i] = list_length(names);
			names = lappend(names, (char *) category_name(list_nth(labels->categories->sorted, i)));
		}
	return names;
}

/* Cells have the numbers that categories arrived with. */
static int *
by_number(const ClassColumn *column)
{
	List *arrivals = column->categories ? column->categories->arrivals : NIL;
	int *classes = WORK_ALLOC(int, list_length(arrivals));

	for (int i = 0; i < list_length(arrivals); i++)
		classes[i] = column->class_at[category_merged(list_nth(arrivals, i))->position];
	return classes;
}

static void
find_favorable(Classes *classes, const Cells *cells, const GroupRequest *request)
{
	ClassColumn column = class_column(cells->predictions);

	if (request_has_score(request))
		classes->favorable = request_favors_low(request) ? "low" : "high";
	else
	{
		classes->favorable = mark_classes(
		    &column, split_names(request->favorable, &column, &column), false, request);
		classes->favorable_of_prediction = by_number(&column);
	}
}

Classes
classes_find(const Cells *cells, const GroupRequest *request)
{
	ClassColumn predictions = class_column(cells->predictions);
	ClassColumn labels = class_column(cells->labels);
	Classes classes = {};

	if (cells->count == 0)
		return classes;
	if (request->favorable)
		find_favorable(&classes, cells, request);
	classes.is_multiclass = request->multiclass ||
	                        (cells->predictions && has_words(cells->predictions) &&
	                         !request->positive && !request->favorable && !request->label_positive);
	if (classes.is_multiclass && request_keeps_rows(request))
	{
		if (!cells->predictions->are_booleans)
			reject_positive(cells->predictions, NULL);
		classes.is_multiclass = false;
	}
	if (classes.is_multiclass)
		classes.names = find_every_class(&predictions, &labels);
	else
		find_positive_class(&classes, &predictions, &labels, request);
	classes.of_prediction = by_number(&predictions);
	classes.of_label = by_number(&labels);
	return classes;
}
