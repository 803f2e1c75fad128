#include "postgres.h"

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

static __attribute__((noreturn)) void
reject_positive(const Categories *categories, const char *positive)
{
	const char *argument = categories->column->argument;

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        positive ? errmsg("%s has no class \"%s\"", argument, positive)
	                 : errmsg("%s does not say which class is positive", argument),
	        errdetail("%s", describe(categories)),
	        errhint("Name one of them in positive, or pass a SELECT that makes it a boolean. Codes "
	                "for a missing value go in unknown."));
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

static const char *
find_positive_class(ClassColumn *predictions, ClassColumn *labels, const GroupRequest *request)
{
	const char *positive = request->positive ? request->positive : "true";
	bool is_score = request_has_score(request);
	bool prediction_is_flag = is_score || is_flag_for(predictions, labels, positive);
	bool label_is_flag = is_flag_for(labels, predictions, positive);

	if (!request->positive && labels->categories && !labels->categories->are_booleans)
		reject_positive(labels->categories, NULL);
	if (prediction_is_flag && (label_is_flag || (!labels->categories && !is_score)))
		reject_positive(is_score ? labels->categories : predictions->categories, positive);

	const Category *predicted = mark_positive(predictions, positive, prediction_is_flag, request);
	const Category *labelled = mark_positive(labels, positive, label_is_flag, request);
	const Category *named = prediction_is_flag ? labelled : predicted;

	return named ? category_name(named)
	             : absent_name((prediction_is_flag ? labels : predictions)->categories, positive);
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

Classes
classes_find(const Cells *cells, const GroupRequest *request)
{
	ClassColumn predictions = class_column(cells->predictions);
	ClassColumn labels = class_column(cells->labels);
	Classes classes = {0};

	if (cells->count == 0)
		return classes;
	classes.is_multiclass =
	    request->multiclass ||
	    (cells->predictions && has_words(cells->predictions) && !request->positive);
	if (classes.is_multiclass)
		classes.names = find_every_class(&predictions, &labels);
	else
		classes.names = list_make1((char *) find_positive_class(&predictions, &labels, request));
	classes.of_prediction = by_number(&predictions);
	classes.of_label = by_number(&labels);
	return classes;
}
