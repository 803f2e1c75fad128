#include "postgres.h"

#include "catalog/pg_type.h"

#include "core/base/work.h"
#include "review/factor.h"

Factor *
factors_new(Reading *reading, List *columns, List *categorical)
{
	Factor *factors = WORK_ALLOC(Factor, list_length(columns));
	ListCell *cell;

	foreach (cell, categorical)
	{
		const SourceColumn *column = lfirst(cell);

		if (column_position(columns, column->name) < 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("%s has \"%s\", which is not among the columns that are analysed",
			               column->argument, column->name));
	}
	foreach (cell, columns)
	{
		const SourceColumn *column = lfirst(cell);

		factors[foreach_current_index(cell)] =
		    (Factor){plain_column_new(reading, column),
		             column->type == BOOLOID || column_position(categorical, column->name) >= 0,
		             dictionary_new(), WORK_ALLOC(int64, 0)};
	}
	return factors;
}

static bool
is_full(const Factor *factor)
{
	return list_length(factor->tokens.words) > MAX_DISTINCT_WORDS;
}

static void
count_token(Factor *factor, double token)
{
	int number = dictionary_add(&factor->tokens, (const char *) &token, sizeof(token));

	if (number == factor->capacity)
	{
		factor->capacity = 2 * number + 16;
		factor->rows = work_resize(factor->rows, factor->capacity, sizeof(int64));
		memset(factor->rows + number, 0, (factor->capacity - number) * sizeof(int64));
	}
	factor->rows[number]++;
}

double
factor_read(Factor *factor, Datum value, bool is_null)
{
	/* Adding 0 turns -0 into 0. */
	double token = plain_column_token(factor->plain, value, is_null) + 0.0;

	if (isnan(token))
		return token;
	if ((factor->is_categorical || factor->plain->words) && !is_full(factor))
		count_token(factor, token);
	if (factor->count++ == 0)
		factor->origin = token;
	factor->sum += token - factor->origin;
	factor->squares += (token - factor->origin) * (token - factor->origin);
	return token;
}

void
factor_finish(Factor *factor, int most)
{
	int count = list_length(factor->tokens.words);
	const SourceColumn *column = factor->plain->column;

	plain_column_finish(factor->plain);
	factor->is_categorical |= factor->plain->has_words;
	if (!factor->is_categorical)
		return;

	People tokens = {count, 1, 0, WORK_ALLOC(const double *, count), factor->rows};

	factor->codes = WORK_ALLOC(double, count);
	for (int i = 0; i < count; i++)
		tokens.rows[i] =
		    memcpy(&factor->codes[i], list_nth(factor->tokens.words, i), sizeof(double));
	factor->is_cut = !plain_column_encode(factor->plain, &tokens, 0, most, NIL);
	if (is_full(factor))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("%s column \"%s\" has categories, and more than %d different values",
		               column->argument, column->name, MAX_DISTINCT_WORDS),
		        errhint("Leave out ids and free text, and make words for a missing number NULL."));
}
