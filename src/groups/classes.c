#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "core/base/work.h"
#include "groups/classes.h"
#include "pg/arguments.h"
#include "pg/spelling.h"

#define MAX_LISTED_VALUES 10
#define NO_TRUTH (-1)

/* From here on, different bigints can be the same double. */
#define EXACT_INTEGERS 0x1p53

/* One distinct prediction or label, in each of the ways that it can be read. */
typedef struct Reading
{
	char *text;
	const char *folded; /* without letter case or outer spaces */
	double number;      /* or NaN */
	int truth;          /* 0, 1 or NO_TRUTH */
} Reading;

/* The predictions or the labels. */
typedef struct Side
{
	const SourceColumn *column;
	Oid type;
	int count;
	Reading *values;
	bool is_binary; /* it has at most a true and a false */
	int *classes;
} Side;

int
compare_values(const char *a, const char *b, Oid type)
{
	if (!a || !b)
		return !a - !b;
	if (type_is_number(type))
	{
		double x = strtod(a, NULL);
		double y = strtod(b, NULL);

		if (isnan(x) || isnan(y))
			return !isnan(y) - !isnan(x);
		if (x != y)
			return x < y ? -1 : 1;
	}
	return strcmp(a, b);
}

static Reading
read_value(const char *string)
{
	Reading value = {pstrdup(string), fold_spelling(string)};
	char *end;
	bool truth;

	value.number = strtod(string, &end);
	if (end == string || *end != '\0')
		value.number = NAN;
	if (value.number == 0 || value.number == 1)
		value.truth = value.number == 1;
	else
		value.truth = parse_bool(value.folded, &truth) ? truth : NO_TRUTH;
	return value;
}

static int
compare_readings(const void *a, const void *b, void *type)
{
	return compare_values((*(Reading **) a)->text, (*(Reading **) b)->text, *(Oid *) type);
}

static Reading **
sorted_values(Side *side)
{
	Reading **sorted = WORK_ALLOC(Reading *, side->count);

	for (int i = 0; i < side->count; i++)
		sorted[i] = &side->values[i];
	qsort_arg(sorted, side->count, sizeof(Reading *), compare_readings, &side->type);
	return sorted;
}

static Side
read_side(const SourceColumn *column, Oid type, List *texts)
{
	int count = list_length(texts);
	Side side = {
	    column, type, count, WORK_ALLOC(Reading, count), count <= 2, WORK_ALLOC(int, count)};

	for (int i = 0; i < count; i++)
	{
		work_check_interrupts();
		side.values[i] = read_value(list_nth(texts, i));
		side.is_binary &= side.values[i].truth != NO_TRUTH &&
		                  (i == 0 || side.values[i].truth != side.values[0].truth);
		side.classes[i] = NO_CLASS;
	}
	return side;
}

static bool
is_textual(const Side *side)
{
	return side->type != BOOLOID && !type_is_number(side->type);
}

static char *
describe(Side *side)
{
	Reading **sorted = sorted_values(side);
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "Column \"%s\" has ", side->column->name);
	for (int i = 0; i < Min(side->count, MAX_LISTED_VALUES); i++)
		appendStringInfo(&text, "%s\"%s\"", i > 0 ? ", " : "", sorted[i]->text);
	appendStringInfoString(&text, side->count > MAX_LISTED_VALUES ? " and more." : ".");
	return text.data;
}

/* A CSV may load scores as text, and each would then be a class. */
static void
check_not_scores(Side *side)
{
	bool has_fraction = false;

	for (int i = 0; i < side->count; i++)
	{
		if (isnan(side->values[i].number))
			return;
		has_fraction |= side->values[i].number != floor(side->values[i].number);
	}
	if (has_fraction)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("prediction column \"%s\" looks like a score, and needs a threshold",
		               side->column->name),
		        errdetail("%s", describe(side)),
		        errhint("Pass a SELECT that casts it to a number, and threshold or above_median."));
}

static void
check_spelling(const Side *side)
{
	Spellings *spellings = spellings_new(list_make1((void *) side->column), "multiclass");

	for (int i = 0; i < side->count; i++)
		spellings_check(spellings, &side->values[i].text);
}

/* Gives the class to the values that mean `wanted`, and returns one of them, or NULL. */
static const Reading *
claim(Side *side, const Reading *wanted, int class_index, bool exact_case)
{
	const Reading *found = NULL;

	work_check_interrupts();
	for (int i = 0; i < side->count; i++)
	{
		const Reading *value = &side->values[i];
		bool matches;

		if (side->is_binary && wanted->truth != NO_TRUTH && !(exact_case && is_textual(side)))
			matches = value->truth == wanted->truth;
		else if (type_is_number(side->type) && fabs(wanted->number) < EXACT_INTEGERS)
			matches = value->number == wanted->number;
		else if (exact_case)
			matches = strcmp(value->text, wanted->text) == 0;
		else
			matches = strcmp(value->folded, wanted->folded) == 0;
		if (matches && side->classes[i] == NO_CLASS)
		{
			side->classes[i] = class_index;
			found = value;
		}
	}
	return found;
}

static __attribute__((noreturn)) void
reject_positive(Side *side, const char *positive)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        positive ? errmsg("%s has no class \"%s\"", side->column->argument, positive)
	                 : errmsg("%s does not say which class is positive", side->column->argument),
	        errdetail("%s", describe(side)),
	        errhint("Name one of them in positive, or pass a SELECT that makes it a boolean."));
}

/* Whether the column can only be saying yes or no to a class of the other column. */
static bool
is_flag_for(const Side *side, const Reading *positive)
{
	return side->is_binary && positive->truth == NO_TRUTH &&
	       (side->type == BOOLOID || (type_is_number(side->type) && isnan(positive->number)));
}

static char *
find_positive_class(Side *predictions, Side *labels, const GroupRequest *request)
{
	Reading yes = read_value("true");
	Reading positive = request->positive ? read_value(request->positive) : yes;
	bool is_score = request_has_score(request);

	if (!request->positive && !labels->is_binary)
		reject_positive(labels, NULL);

	bool prediction_is_flag = is_score || is_flag_for(predictions, &positive);
	bool label_is_flag = is_flag_for(labels, &positive);
	const Reading *predicted = claim(predictions, prediction_is_flag ? &yes : &positive, 0, false);
	const Reading *labelled = claim(labels, label_is_flag ? &yes : &positive, 0, false);

	if (prediction_is_flag && !is_score && (label_is_flag || !labels->column))
		reject_positive(predictions, request->positive);

	/*
	 * A column with one value may lack the class because nobody is in it. With more, the name is
	 * misspelt, unless the two columns share their classes and the other one has it.
	 */
	bool overlap = false;

	for (int i = 0; i < predictions->count && !overlap; i++)
		for (int j = 0; j < labels->count; j++)
			overlap |= strcmp(predictions->values[i].folded, labels->values[j].folded) == 0;
	if (!predicted && !prediction_is_flag && predictions->count > 1 && !(labelled && overlap))
		reject_positive(predictions, request->positive);
	if ((is_score && label_is_flag) ||
	    (!labelled && labels->count > 1 && !(predicted && overlap && !prediction_is_flag)))
		reject_positive(labels, request->positive);

	const Side *naming = prediction_is_flag && labels->column ? labels : predictions;
	const Reading *named = naming == labels ? labelled : predicted;

	if (named)
		return named->text;
	if (is_textual(naming) || positive.truth == NO_TRUTH)
		return positive.text;
	if (naming->type == BOOLOID)
		return positive.truth ? "true" : "false";
	return positive.truth ? "1" : "0";
}

static List *
find_every_class(Side *predictions, Side *labels, bool exact_case)
{
	Reading **predicted = sorted_values(predictions);
	Reading **labelled = sorted_values(labels);
	List *names = NIL;
	bool overlap = false;

	for (int i = 0; i < predictions->count; i++)
	{
		predictions->classes[predicted[i] - predictions->values] = i;
		overlap |= claim(labels, predicted[i], i, exact_case) != NULL;
		names = lappend(names, predicted[i]->text);
	}
	if (!overlap && labels->count > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("prediction and label have no class in common"),
		        errdetail("%s %s", describe(predictions), describe(labels)),
		        errhint("Pass a SELECT that spells them alike, or positive with a boolean label."));
	for (int i = 0; i < labels->count; i++)
		if (claim(labels, labelled[i], list_length(names), exact_case))
			names = lappend(names, labelled[i]->text);
	return names;
}

Classes
classes_find(const Cells *cells, const GroupRequest *request)
{
	Side predictions = read_side(request->prediction,
	                             request_has_score(request) ? BOOLOID : request->prediction->type,
	                             cells->predictions);
	Side labels =
	    read_side(request->label, request->label ? request->label->type : BOOLOID, cells->labels);
	Classes classes = {NIL, predictions.classes, labels.classes};

	if (cells->count == 0)
		return classes;
	if (!request->multiclass)
	{
		check_not_scores(&predictions);
		check_spelling(&predictions);
		check_spelling(&labels);
	}
	classes.is_multiclass = request->multiclass || (is_textual(&predictions) && !request->positive);
	if (classes.is_multiclass)
		classes.names = find_every_class(&predictions, &labels,
		                                 request->multiclass && is_textual(&predictions));
	else
		classes.names = list_make1(find_positive_class(&predictions, &labels, request));
	return classes;
}
