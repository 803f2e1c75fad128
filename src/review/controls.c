#include "postgres.h"

#include "utils/lsyscache.h"

#include "pg/hints.h"
#include "review/analysis.h"
#include "review/controls.h"

#define MAX_CONTROL_COLUMNS 1000

static double
read_word(const Controls *controls, Datum value)
{
	const ClassName *name = class_read(controls->outcome_words, value);

	if (name && name->truth == NO_TRUTH && isnan(name->number))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("outcome column \"%s\" has %s, which is neither a number nor yes or no",
		           controls->outcome->name, quoted_name(name->text)),
		    errhint(
		        "Name the positive class in positive. Words for a missing value go in unknown."));
	return !name ? NAN : name->truth != NO_TRUTH ? name->truth : name->number;
}

static bool
read_controls(void *context, const Datum *values, const bool *nulls, double *numbers)
{
	Controls *controls = context;
	int first = controls->outcome != NULL;

	if (controls->outcome)
	{
		numbers[0] = nulls[0]                  ? NAN
		             : controls->outcome_words ? read_word(controls, values[0])
		                                       : DatumGetFloat8(values[0]);
		if (!amount_is_known(numbers[0], controls->outcome))
			return false;
		controls->has_amounts |= numbers[0] != 0 && numbers[0] != 1;
	}
	for (int i = first; i < first + controls->count; i++)
	{
		numbers[i] = factor_read(&controls->factors[i - first], values[i], nulls[i]);
		if (isnan(numbers[i]))
			return false;
	}
	return true;
}

static void
reject_among_controls(List *controls, const SourceColumn *column)
{
	if (column_position(controls, column->name) >= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s column \"%s\" is also among the controls, so no gap could remain",
		               column->argument, column->name),
		        errhint("Leave it out of them."));
}

Controls *
controls_begin(GroupRequest *request, const SourceColumn *outcome, List *columns, List *categorical)
{
	Controls *controls = WORK_ALLOC(Controls, 1);
	List *sql = NIL;
	ListCell *cell;

	reject_among_controls(columns, outcome);
	foreach (cell, request->groups)
		reject_among_controls(columns, lfirst(cell));
	*controls = (Controls){.factors = factors_new(request->reading, columns, categorical),
	                       .count = list_length(columns)};
	if (outcome->type == BOOLOID || request->positive || request_has_score(request))
		request->prediction = outcome;
	else if (type_is_string(outcome->type) || type_is_enum(outcome->type))
	{
		controls->outcome = outcome;
		controls->outcome_words = class_reader_new(request->reading->unknown, InvalidOid);
		sql = list_make1(column_as_text(outcome));
	}
	else
	{
		controls->outcome =
		    reading_numbers(request->reading, outcome, "a boolean, a number or text");
		sql = list_make1(column_as_float(controls->outcome));
	}
	for (int i = 0; i < controls->count; i++)
		sql = lappend(sql, (char *) controls->factors[i].plain->sql);
	request->values = (RowValues){sql, read_controls, controls};
	return controls;
}

/* The first category has no column. */
static int
column_count(const Factor *factor)
{
	return factor->is_categorical ? Max(list_length(factor->plain->names) - 1, 0) : 1;
}

void
controls_finish(Controls *controls)
{
	int columns = 0;

	controls->first = WORK_ALLOC(int, controls->count);
	controls->centres = WORK_ALLOC(double, controls->count);
	controls->scales = WORK_ALLOC(double, controls->count);
	controls->control_of = WORK_ALLOC(int, MAX_CONTROL_COLUMNS);
	for (int i = 0; i < controls->count; i++)
	{
		Factor *factor = &controls->factors[i];
		double mean = factor->sum / factor->count;
		double deviation = sqrt(factor->squares / factor->count - mean * mean);

		factor_finish(factor, MAX_CONTROL_COLUMNS);
		controls->centres[i] = factor->origin + mean;
		controls->scales[i] = deviation > 0 ? 1 / deviation : 0;
		controls->shape.numbers += !factor->is_categorical;
		columns += column_count(factor);
		if (columns > MAX_CONTROL_COLUMNS || factor->is_cut)
			ereport(
			    ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			    errmsg("with column \"%s\", the controls have more than %d numbers and categories",
			           control_name(controls, i), MAX_CONTROL_COLUMNS),
			    errhint("Merge rare categories in the source."));
	}
	controls->shape.indicators = columns - controls->shape.numbers;

	int next[] = {0, controls->shape.numbers};

	for (int i = 0; i < controls->count; i++)
	{
		int *column = &next[controls->factors[i].is_categorical];

		controls->first[i] = *column;
		while (*column < controls->first[i] + column_count(&controls->factors[i]))
			controls->control_of[(*column)++] = i;
	}
}

void
controls_fill(const Controls *controls, const double *values, double *numbers, GlmRow *row)
{
	int count = 0;

	values += controls->outcome != NULL;
	for (int i = 0; i < controls->count; i++)
		if (!controls->factors[i].is_categorical)
			numbers[controls->first[i]] = (values[i] - controls->centres[i]) * controls->scales[i];
		else
		{
			int code = factor_code(&controls->factors[i], values[i]);

			row->columns[count] = controls->first[i] + code - 1;
			count += code > 0;
		}
	row->numbers = numbers;
	row->count = count;
}
