#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "core/base/hash.h"
#include "core/base/work.h"
#include "model/numbers.h"
#include "pg/dictionary.h"
#include "pg/hints.h"
#include "pg/text.h"
#include "train/plain_column.h"

/* More different numbers than this, beside hardly any words, are a column of numbers with a fault.
 */
#define MAX_MIXED_NUMBERS 30

/* Numbers stay under this, and the tokens of words run from it to twice it. */
#define FIRST_WORD_TOKEN 0x1p400

/* One category among the drawn rows. */
typedef struct Level
{
	ClassName name;
	const char *stored;
	int64 rows;
	int code; /* -1 if it is dropped */
} Level;

PlainColumn *
plain_column_new(Reading *reading, const SourceColumn *column)
{
	PlainColumn *plain = WORK_ALLOC(PlainColumn, 1);

	*plain =
	    (PlainColumn){column, type_is_number(column->type)
	                              ? column_as_float(reading_numbers(reading, column, "a number"))
	                              : column->sql};
	if (type_is_string(column->type) || type_is_enum(column->type))
	{
		plain->words = categories_new(reading, column, READ_AS_CLASSES, MAX_DISTINCT_WORDS);
		plain->tokens = WORK_ALLOC(double, 0);
	}
	else if (!type_is_number(column->type) && column->type != BOOLOID)
		reject_column_type(column, "a number, a boolean, text or an enum");
	return plain;
}

static double
checked_number(const PlainColumn *plain, double number)
{
	if (unlikely(fabs(number) > MAX_FIT_NUMBER))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("%s column \"%s\" has %s, but a fit takes numbers up to 1e100",
		               plain->column->argument, plain->column->name, number_text(number)),
		        errhint("Make it NULL, or leave the row out."));
	return number;
}

static double
word_token(const char *text)
{
	ClassName name = class_name_of(text);
	int length = (int) strlen(name.key);
	const char *key = text_in_utf8(name.key, &length);

	/* So that yes and true give the sample that booleans give. */
	if (name.truth != NO_TRUTH && !class_is_letter(&name))
		return name.truth;
	return isnan(name.number) ? FIRST_WORD_TOKEN * (1 + hash_to_unit(hash_key(key, length, 0)) / 2)
	                          : name.number;
}

/* Numbers are not kept as categories: a column may have millions. */
static pg_noinline double
first_token(PlainColumn *plain, Datum value)
{
	const char *text = value_text(&plain->words->type, value);
	double number;
	const UnknownWords *unknown = &plain->words->reading->unknown;

	if (parse_number(text, &number) && isfinite(number) &&
	    !(unknown->has_numbers && is_unknown_class(unknown, text)))
		return checked_number(plain, number);

	const Spelling *spelling = categories_add(plain->words, value, false, 1);

	if (!spelling)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("%s column \"%s\" has more than %d different values",
		               plain->column->argument, plain->column->name, MAX_DISTINCT_WORDS),
		        errhint("Leave out ids and free text."));
	if (spelling->number >= plain->token_capacity)
	{
		plain->token_capacity = 2 * spelling->number;
		plain->tokens = work_resize(plain->tokens, plain->token_capacity, sizeof(double));
	}
	plain->tokens[spelling->number] = spelling->category ? word_token(text) : NAN;
	plain->has_words |= spelling->category && isnan(class_name_of(text).number);
	return plain->tokens[spelling->number];
}

double
plain_column_token(PlainColumn *plain, Datum value, bool is_null)
{
	if (is_null)
		return NAN;
	if (!plain->words)
		return plain->column->type == BOOLOID ? DatumGetBool(value)
		                                      : checked_number(plain, DatumGetFloat8(value));

	Spelling *spelling = (Spelling *) categories_spelling(plain->words, value, false);

	if (!spelling)
		return first_token(plain, value);
	spelling->rows++;
	return plain->tokens[spelling->number];
}

void
plain_column_finish(PlainColumn *plain)
{
	if (plain->words)
		categories_finish(plain->words);
}

/* False before true, numbers by size, and then words by their letters. */
static int
compare_levels(const ListCell *left, const ListCell *right)
{
	const ClassName *a = &((Level *) lfirst(left))->name;
	const ClassName *b = &((Level *) lfirst(right))->name;
	double first = a->truth != NO_TRUTH ? a->truth : isnan(a->number) ? INFINITY : a->number;
	double second = b->truth != NO_TRUTH ? b->truth : isnan(b->number) ? INFINITY : b->number;

	work_check_interrupts();
	return first != second ? (first > second) - (first < second) : strcmp(a->folded, b->folded);
}

static int
compare_sizes(const ListCell *left, const ListCell *right)
{
	int64 order = ((Level *) lfirst(right))->rows - ((Level *) lfirst(left))->rows;

	return order ? (order > 0) - (order < 0) : compare_levels(left, right);
}

static Level *
add_level(List **levels, const char *name)
{
	Level *level = WORK_ALLOC(Level, 1);

	*level = (Level){class_name_of(name), name, .code = -1};
	*levels = lappend(*levels, level);
	return level;
}

/* A text column may also spell 0 and 1 as words. */
static Level *
level_of_number(const PlainColumn *plain, List **levels, double number)
{
	for (int i = 0; i < list_length(*levels) && (number == 0 || number == 1); i++)
		if (((Level *) list_nth(*levels, i))->name.truth == number)
			return list_nth(*levels, i);
	return add_level(levels, plain->column->type != BOOLOID ? number_text(number)
	                         : number > 0                   ? "true"
	                                                        : "false");
}

/* Puts each row's number among `tokens` in place of its token. Returns the Level of each of those.
 */
static List *
find_levels(const PlainColumn *plain, People *people, int position, List **levels)
{
	Dictionary tokens = dictionary_new();
	List *level_of = NIL;
	ListCell *cell;

	foreach (cell, plain->words ? plain->words->sorted : NIL)
	{
		const Category *category = lfirst(cell);
		Level *level = NULL;

		for (const Spelling *spelling = category->spellings; spelling; spelling = spelling->next)
			if (dictionary_add(&tokens, (char *) &plain->tokens[spelling->number],
			                   sizeof(double)) == list_length(level_of))
				level_of = lappend(
				    level_of, level = level ? level : add_level(levels, category_name(category)));
	}
	for (int i = 0; i < people->count; i++)
	{
		double *token = (double *) &people->rows[i][position];

		work_check_interrupts();
		if (isnan(*token))
			continue;

		int number = dictionary_add(&tokens, (char *) token, sizeof(double));

		if (number == list_length(level_of))
			level_of = lappend(level_of, level_of_number(plain, levels, *token));
		((Level *) list_nth(level_of, number))->rows += person_copies(people, i);
		*token = number;
	}
	return level_of;
}

static void
code_as_listed(const PlainColumn *plain, Level *level, List *listed)
{
	for (int code = 0; code < list_length(listed) && level->code < 0; code++)
	{
		ClassName name = class_name_of(list_nth(listed, code));

		work_check_interrupts();
		level->code = same_class(&name, &level->name) ? code : -1;
	}
	if (level->code < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s column \"%s\" has %s, which is not in options.outcomes",
		               plain->column->argument, plain->column->name,
		               quoted_name(level->name.text)));
}

/* Numbers beside a stray word are no categories. */
static void
check_not_mixed(const PlainColumn *plain, List *levels)
{
	const Level *word = NULL;
	int numbers = 0;
	ListCell *cell;

	foreach (cell, levels)
		if (!isnan(((Level *) lfirst(cell))->name.number))
			numbers++;
		else if (!word)
			word = lfirst(cell);
	if (word && numbers > MAX_MIXED_NUMBERS && numbers > 10 * (list_length(levels) - numbers))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		        errmsg("%s column \"%s\" holds numbers, but also has %s", plain->column->argument,
		               plain->column->name, quoted_name(word->name.text)),
		        errhint("If that stands for a missing value, make it NULL."));
}

bool
plain_column_encode(PlainColumn *plain, People *people, int position, int most, List *listed)
{
	List *levels = NIL;
	List *level_of = find_levels(plain, people, position, &levels);
	int count = 0;
	ListCell *cell;

	list_sort(levels, compare_sizes);
	check_not_mixed(plain, levels);
	while (count < list_length(levels) && ((Level *) list_nth(levels, count))->rows > 0)
		count++;
	levels = list_truncate(levels, Min(count, most));
	list_sort(levels, compare_levels);
	plain->names = listed;
	foreach (cell, levels)
	{
		Level *level = lfirst(cell);

		if (listed)
			code_as_listed(plain, level, listed);
		else
		{
			level->code = foreach_current_index(cell);
			plain->names = lappend(plain->names, (char *) level->stored);
		}
	}
	for (int i = 0; i < people->count; i++)
	{
		double *token = (double *) &people->rows[i][position];
		int code = isnan(*token) ? -1 : ((Level *) list_nth(level_of, (int) *token))->code;

		*token = code < 0 ? NAN : (double) code;
	}
	return count <= most;
}
