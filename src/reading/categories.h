/*
 * The distinct values of one column, with the spellings of each merged.
 *
 * Rows are added in any order. A spelling joins a category if the rules of spelling.h, or the
 * equality of the column's type, say so. A late spelling can link two categories, so names and
 * order are settled only by categories_finish(), and then do not depend on the order of the rows.
 */
#ifndef ENVYFREE_READING_CATEGORIES_H
#define ENVYFREE_READING_CATEGORIES_H

#include "reading/reading.h"
#include "reading/typed_value.h"

typedef enum CategoryKind
{
	READ_AS_GROUPS,
	READ_AS_CLASSES,
	READ_AS_EXACT_CLASSES /* for multiclass: each spelling is a class */
} CategoryKind;

typedef struct Category Category;

typedef struct Spelling
{
	const char *text;
	Datum value; /* of the column's type */
	int64 rows;
	Category *category;    /* NULL for NULL and for an unknown value */
	struct Spelling *next; /* of the same category */
	int number;            /* from 0, in the order of arrival */
	bool is_listed;
} Spelling;

struct Category
{
	Spelling *spellings; /* once finished, the commonest is first */
	Category *merged_into;
	int64 rows;   /* once finished */
	double size;  /* likewise, if all are numbers */
	int position; /* likewise, among the sorted ones */
	int number;   /* from 0, in the order of arrival */
	bool is_listed;
};

typedef struct Categories
{
	const SourceColumn *column;
	CategoryKind kind;
	ValueType type;
	Reading *reading; /* or NULL */
	MemoryContext memory;
	struct CategoryIndex *index;
	List *spellings; /* by number; the first is NULL */
	List *arrivals;  /* every Category by number, even if it was merged into another */

	/* categories_finish() sets these. */
	List *sorted;
	bool are_numbers;  /* all known values are, whatever the column's type */
	bool are_booleans; /* likewise, with 0 and 1; only for classes */
} Categories;

/*
 * It keeps to the current memory context, and holds at most `limit` categories that are not listed.
 * Without a `reading` it uses the default unknown words, and makes no notes.
 */
extern Categories *categories_new(Reading *reading, const SourceColumn *column, CategoryKind kind,
                                  int limit);

/* Adds a value that the user listed, before any rows. It is never taken for unknown. */
extern const Spelling *categories_list(Categories *categories, Datum value);

/* Counts rows with a value, and returns its spelling; NULL if it would be past the limit. */
extern const Spelling *categories_add(Categories *categories, Datum value, bool is_null,
                                      int64 rows);

/*
 * Sorts them: text by its bytes, but by size if all are numbers, and other types by their own
 * order. Tells the reading what was merged and what was unknown.
 */
extern void categories_finish(Categories *categories);

/* The spelling of a value that was added with these very bytes, or NULL. */
extern const Spelling *categories_spelling(const Categories *categories, Datum value, bool is_null);

/* The category that a value would join, or NULL. `is_unknown` gets whether it is an unknown one. */
extern const Category *categories_match(const Categories *categories, Datum value,
                                        bool *is_unknown);

/* Values with one key are one category. A plain type keeps no keys, so there the second finds none.
 */
extern const char *categories_key(const Categories *categories, const char *text);
extern Category *categories_with_key(const Categories *categories, const char *key);

extern void category_merge(Category *category, Category *into);

/* The category that this one is part of by now. Takes NULL too. */
static inline Category *
category_merged(const Category *category)
{
	while (category && category->merged_into)
		category = category->merged_into;
	return (Category *) category;
}

/* The commonest spelling of a finished category; NULL for NULL. */
static inline const char *
category_name(const Category *category)
{
	return category ? category->spellings->text : NULL;
}

#endif
