/*
 * The rules for when two spellings are one value, and for which are unknown. Every function that
 * reads groups, strata, classes or sensitive values gets them from here.
 *
 * Any two values are the same if they differ only in letter case or outer spaces. Two classes are
 * also the same if they differ by a final full stop, or are equal as numbers or as booleans.
 */
#ifndef ENVYFREE_READING_SPELLING_H
#define ENVYFREE_READING_SPELLING_H

#include <math.h>

#include "nodes/pg_list.h"

/* A copy without letter case or outer spaces. */
extern char *fold_spelling(const char *value);

/* A pointer past the spaces at the start. */
extern const char *skip_spaces(const char *value);

/*
 * For folded text that is a decimal number, the one spelling of its exact value: "1" for "+1.0".
 * Otherwise NULL.
 */
extern char *canonical_number(const char *folded);

/* Whether the text is one number, with or without spaces around it. */
extern bool parse_number(const char *text, double *number);

#define NO_TRUTH (-1)

/* One spelling of a class, in each of the ways that it can be read. */
typedef struct ClassName
{
	const char *text;   /* without the spaces before it */
	const char *folded; /* without letter case, outer spaces or a final full stop */
	const char *key;    /* spellings with one key are one class; true is "1", and false "0" */
	double number;      /* or NaN */
	int truth;          /* 0, 1 or NO_TRUTH */
	uint32 key_hash;    /* tells most keys apart without reading them */
} ClassName;

extern ClassName class_name_of(const char *value);

/*
 * T, F, Y and N are booleans, but they are also grades and letters of the alphabet. So Y and N have
 * keys of their own, and join true and false only where T or F is not there to be confused with.
 */
static inline bool
class_is_letter(const ClassName *name)
{
	return name->truth != NO_TRUTH && name->folded[1] == '\0' && name->folded[0] >= 'a';
}

static inline bool
same_class(const ClassName *a, const ClassName *b)
{
	if (a->key_hash == b->key_hash && (a == b || strcmp(a->key, b->key) == 0))
		return true;
	return a->truth != NO_TRUTH && a->truth == b->truth &&
	       !(class_is_letter(a) && class_is_letter(b));
}

/* A number with a fraction is a score, unless other values of its column are not numbers. */
static inline bool
class_is_fraction(const ClassName *name)
{
	return name->number > floor(name->number);
}

/* The `unknown` argument. Start from {} for the default words. */
typedef struct UnknownWords
{
	bool is_given;
	bool has_numbers;
	List *words; /* folded, and numbers in their canonical form */
} UnknownWords;

/* From a List of C strings. */
extern UnknownWords unknown_words_of(List *words);

/* Whether folded text is blank, NaN or one of the words. */
extern bool is_unknown(const UnknownWords *unknown, const char *folded);

/* The same for a prediction or label, where NA is unknown too. */
extern bool is_unknown_class(const UnknownWords *unknown, const char *value);

/*
 * For a class that is unknown: refuses true or false. Without either every gap and risk would be 0,
 * and a code such as 0 was surely meant for another column. `where` names the column.
 */
extern void check_unknown_class(const char *value, const char *where);

#endif
