#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "pg/text.h"
#include "reading/spelling.h"

#define MAX_UNKNOWN_WORDS 1000

#define DIGITS "0123456789"

/* Whole numbers up to this long are written out, as PostgreSQL prints its integers. */
#define MAX_PLAIN_DIGITS 40
#define MAX_EXPONENT_DIGITS 6

/* The bytes of the space that starts here, or 0. */
static int
space_width(const char *at)
{
	/* Spreadsheets leave no-break spaces around a value, and a byte order mark before the first. */
	if (IS_HIGHBIT_SET(*at) && GetDatabaseEncoding() == PG_UTF8)
		return strncmp(at, "\xc2\xa0", 2) == 0 ? 2 : strncmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	return *at == ' ' || (*at >= '\t' && *at <= '\r');
}

const char *
skip_spaces(const char *value)
{
	while (space_width(value) > 0)
		value += space_width(value);
	return value;
}

char *
fold_spelling(const char *value)
{
	char *folded = fold_case(skip_spaces(value));
	char *end = folded;

	for (const char *at = folded; *(at = skip_spaces(at));)
		end = (char *) ++at;
	*end = '\0';
	return folded;
}

char *
canonical_number(const char *folded)
{
	const char *whole = folded + (*folded == '-' || *folded == '+');
	int whole_length = (int) strspn(whole, DIGITS);
	const char *fraction = whole + whole_length + (whole[whole_length] == '.');
	int fraction_length = (int) strspn(fraction, DIGITS);
	const char *end = fraction + fraction_length;
	long exponent = -fraction_length;

	if (*end == 'e')
	{
		const char *power = end + 1 + (end[1] == '-' || end[1] == '+');
		size_t power_length = strspn(power, DIGITS);

		if (power_length == 0 || power_length > MAX_EXPONENT_DIGITS)
			return NULL;
		exponent += strtol(end + 1, NULL, 10);
		end = power + power_length;
	}
	if (*end != '\0' || whole_length + fraction_length == 0)
		return NULL;

	/* The value is the digits times 10 to the exponent. There is room for a sign before them. */
	char *digits = (char *) palloc0(whole_length + fraction_length + MAX_PLAIN_DIGITS + 2) + 1;

	memcpy(digits, whole, whole_length);
	memcpy(digits + whole_length, fraction, fraction_length);
	digits += strspn(digits, "0");

	long length = (long) strlen(digits);

	if (length == 0)
		return pstrdup("0");
	for (; digits[length - 1] == '0'; exponent++)
		digits[--length] = '\0';
	if (exponent >= 0 && length + exponent <= MAX_PLAIN_DIGITS)
		memset(digits + length, '0', exponent);
	else
		snprintf(digits + length, MAX_PLAIN_DIGITS, "e%ld", exponent);
	if (*folded == '-')
		*--digits = '-';
	return digits;
}

bool
parse_number(const char *text, double *number)
{
	char *end;

	*number = strtod(skip_spaces(text), &end);
	return end != skip_spaces(text) && *skip_spaces(end) == '\0';
}

static bool
is_among(const char *word, const char *const *words)
{
	for (; *words; words++)
		if (strcmp(word, *words) == 0)
			return true;
	return false;
}

static char *
without_full_stop(const char *folded)
{
	size_t length = strlen(folded);

	return pnstrdup(folded, length - (length > 0 && folded[length - 1] == '.'));
}

ClassName
class_name_of(const char *value)
{
	static const char *const booleans[][7] = {{"0", "false", "f", "no", "n", "off"},
	                                          {"1", "true", "t", "yes", "y", "on"}};
	const char *folded = without_full_stop(fold_spelling(value));
	const char *number = canonical_number(folded);
	ClassName name = {skip_spaces(value), folded, number ? number : folded,
	                  number ? strtod(number, NULL) : NAN, NO_TRUTH};

	for (int truth = 0; truth < 2; truth++)
		if (is_among(name.key, booleans[truth]))
			name.truth = truth;
	if (name.truth != NO_TRUTH && !is_among(folded, (const char *[]){"y", "n", NULL}))
		name.key = booleans[name.truth][0];
	name.key_hash = hash_bytes((const unsigned char *) name.key, (int) strlen(name.key));
	return name;
}

UnknownWords
unknown_words_of(List *words)
{
	UnknownWords unknown = {.is_given = true};
	ListCell *cell;

	if (list_length(words) > MAX_UNKNOWN_WORDS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("unknown has %d words, but at most %d are supported", list_length(words),
		               MAX_UNKNOWN_WORDS));
	foreach (cell, words)
	{
		char *folded = fold_spelling(lfirst(cell));
		char *number = canonical_number(folded);

		CHECK_FOR_INTERRUPTS();
		unknown.has_numbers |= number != NULL;
		unknown.words = lappend(unknown.words, number ? number : folded);
	}
	return unknown;
}

bool
is_unknown(const UnknownWords *unknown, const char *folded)
{
	static const char *const defaults[] = {"unknown", "n/a", "null", "?", NULL};
	const char *number = unknown->has_numbers ? canonical_number(folded) : NULL;
	ListCell *cell;

	if (folded[0] == '\0' || strcmp(folded, "nan") == 0)
		return true;
	foreach (cell, unknown->words)
		if (strcmp(number ? number : folded, lfirst(cell)) == 0)
			return true;
	return !unknown->is_given && is_among(folded, defaults);
}

bool
is_unknown_class(const UnknownWords *unknown, const char *value)
{
	const char *folded = fold_spelling(value);
	const char *bare = without_full_stop(folded);

	return is_unknown(unknown, folded) || is_unknown(unknown, bare) || strcmp(bare, "na") == 0;
}

void
check_unknown_class(const char *value, const char *where)
{
	if (class_name_of(value).truth != NO_TRUTH)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("unknown would leave out the class \"%s\" of %s", value, where),
		        errhint("It applies to every column. For a code of one column, pass a SELECT with "
		                "NULLIF()."));
}
