#include "postgres.h"

#include "core/base/work.h"
#include "pg/dictionary.h"
#include "reading/categories.h"

/* One of the values that the type holds equal, for each set of them. */
typedef struct EqualValue
{
	Datum value;
	Category *category;
	uint32 hash;
	char status;
} EqualValue;

#define SH_PREFIX equals
#define SH_ELEMENT_TYPE EqualValue
#define SH_KEY_TYPE Datum
#define SH_KEY value
#define SH_HASH_KEY(table, key) value_hash((table)->private_data, key)
#define SH_EQUAL(table, a, b) values_equal((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The three ways to find a value, quickest first: by its bytes, its key and its type's equality. */
struct CategoryIndex
{
	UnknownWords unknown;
	int room; /* for categories that are not listed */
	Spelling null;
	Dictionary bytes;
	List *spelling_of_bytes;
	Dictionary keys; /* not used for a plain type */
	List *category_of_key;
	equals_hash *equals; /* only for a loose type */
};

/* What is known of a value whose bytes are new. */
typedef struct Lookup
{
	const char *text;
	const char *key;
	Category *by_key;
	Category *by_type;
	bool is_unknown;
} Lookup;

Categories *
categories_new(Reading *reading, const SourceColumn *column, CategoryKind kind, int limit)
{
	Categories *categories = WORK_ALLOC(Categories, 1);
	struct CategoryIndex *index = WORK_ALLOC(struct CategoryIndex, 1);

	*categories = (Categories){column,
	                           kind,
	                           value_type_of(column),
	                           reading,
	                           CurrentMemoryContext,
	                           index,
	                           list_make1(&index->null)};
	*index = (struct CategoryIndex){.unknown = reading ? reading->unknown : (UnknownWords){},
	                                .room = limit,
	                                .bytes = dictionary_new(),
	                                .keys = dictionary_new()};
	if (categories->type.is_loose && kind != READ_AS_EXACT_CLASSES)
		index->equals = equals_create(CurrentMemoryContext, 16, &categories->type);
	return categories;
}

const char *
categories_key(const Categories *categories, const char *text)
{
	if (categories->kind == READ_AS_EXACT_CLASSES)
		return text;
	return categories->kind == READ_AS_CLASSES ? class_name_of(text).key : fold_spelling(text);
}

Category *
categories_with_key(const Categories *categories, const char *key)
{
	const struct CategoryIndex *index = categories->index;
	int number = dictionary_find(&index->keys, key, (int) strlen(key));

	return number < 0 ? NULL : category_merged(list_nth(index->category_of_key, number));
}

static Lookup
look_up(const Categories *categories, Datum value)
{
	const struct CategoryIndex *index = categories->index;
	const char *text = value_text(&categories->type, value);
	const EqualValue *equal = index->equals ? equals_lookup(index->equals, value) : NULL;
	Lookup lookup = {text, categories_key(categories, text)};

	lookup.by_key = categories_with_key(categories, lookup.key);
	lookup.by_type = equal ? category_merged(equal->category) : NULL;

	/* With multiclass and words of their own, users can have a class that is called NA. */
	if (categories->kind == READ_AS_GROUPS)
		lookup.is_unknown = is_unknown(&index->unknown, lookup.key);
	else if (categories->kind == READ_AS_EXACT_CLASSES && index->unknown.is_given)
		lookup.is_unknown = is_unknown(&index->unknown, fold_spelling(text));
	else
		lookup.is_unknown = is_unknown_class(&index->unknown, text);
	lookup.is_unknown &= !(lookup.by_key && lookup.by_key->is_listed);
	return lookup;
}

/* Refuses the two cases in which it is not clear whether the user means a value to be unknown. */
static void
check_unambiguous(const Categories *categories, const Lookup *lookup)
{
	const SourceColumn *column = categories->column;

	if (categories->kind == READ_AS_GROUPS && !categories->index->unknown.is_given &&
	    !lookup->by_key && strcmp(lookup->key, "na") == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s column \"%s\" has \"%s\", which may be a group or may mean unknown",
		               column->argument, column->name, lookup->text),
		        errhint("List the words that mean unknown in the argument unknown: "
		                "'{NA,unknown,n/a,null,?}', or without NA if it is a group."));
	if (categories->kind != READ_AS_GROUPS && lookup->is_unknown)
		check_unknown_class(lookup->text,
		                    psprintf("%s column \"%s\"", column->argument, column->name));
}

void
category_merge(Category *category, Category *into)
{
	Spelling **end = &category->spellings;

	for (; *end; end = &(*end)->next)
		(*end)->category = into;
	*end = into->spellings;
	into->spellings = category->spellings;
	into->is_listed |= category->is_listed;
	category->merged_into = into;
}

/* Finds or makes the category of a known value, and indexes it in each way that is still missing.
 */
static Category *
place(Categories *categories, const Lookup *lookup, Datum value)
{
	struct CategoryIndex *index = categories->index;
	Category *category = lookup->by_key ? lookup->by_key : lookup->by_type;
	bool found;

	if (!category)
	{
		category = WORK_ALLOC(Category, 1);
		category->number = list_length(categories->arrivals);
		categories->arrivals = lappend(categories->arrivals, category);
	}
	if (!lookup->by_key && !categories->type.is_plain)
	{
		dictionary_add(&index->keys, lookup->key, (int) strlen(lookup->key));
		index->category_of_key = lappend(index->category_of_key, category);
	}
	if (!lookup->by_type && index->equals)
		equals_insert(index->equals, value, &found)->category = category;
	if (lookup->by_type && lookup->by_type != category)
		category_merge(lookup->by_type, category);
	return category;
}

/* Other bytes can have the same text, as the numerics 1.0 and 1.00 do. */
static Spelling *
spelling_with_text(const Categories *categories, const Category *category, const char *text)
{
	for (Spelling *spelling = category->spellings; spelling && !categories->type.is_string;
	     spelling = spelling->next)
		if (strcmp(spelling->text, text) == 0)
			return spelling;
	return NULL;
}

static pg_noinline Spelling *
add_spelling(Categories *categories, Datum value, bool is_listed)
{
	struct CategoryIndex *index = categories->index;
	Lookup lookup = look_up(categories, value);
	int length;
	const char *bytes = value_bytes(&categories->type, &value, &length);

	if (!is_listed)
		check_unambiguous(categories, &lookup);
	if (!is_listed && !lookup.is_unknown && !lookup.by_key && !lookup.by_type)
	{
		if (index->room == 0)
			return NULL;
		index->room--;
	}

	MemoryContext caller = MemoryContextSwitchTo(categories->memory);
	Datum copy = value_copy(&categories->type, value);
	Category *category = lookup.is_unknown && !is_listed ? NULL : place(categories, &lookup, copy);
	Spelling *spelling = category ? spelling_with_text(categories, category, lookup.text) : NULL;

	if (!spelling)
	{
		spelling = WORK_ALLOC(Spelling, 1);
		*spelling = (Spelling){pstrdup(lookup.text),
		                       copy,
		                       0,
		                       category,
		                       category ? category->spellings : NULL,
		                       list_length(categories->spellings)};
		categories->spellings = lappend(categories->spellings, spelling);
		if (category)
			category->spellings = spelling;
	}
	if (is_listed)
		spelling->is_listed = category->is_listed = true;
	dictionary_add(&index->bytes, bytes, length);
	index->spelling_of_bytes = lappend(index->spelling_of_bytes, spelling);
	MemoryContextSwitchTo(caller);
	return spelling;
}

static inline Spelling *
find_spelling(const Categories *categories, Datum value, bool is_null)
{
	struct CategoryIndex *index = categories->index;
	int length;

	if (is_null)
		return linitial(categories->spellings);

	const char *bytes = value_bytes(&categories->type, &value, &length);
	int number = dictionary_find(&index->bytes, bytes, length);

	return number < 0 ? NULL : list_nth(index->spelling_of_bytes, number);
}

const Spelling *
categories_spelling(const Categories *categories, Datum value, bool is_null)
{
	return find_spelling(categories, value, is_null);
}

const Spelling *
categories_list(Categories *categories, Datum value)
{
	const Spelling *spelling = find_spelling(categories, value, false);

	work_check_interrupts();
	return spelling ? spelling : add_spelling(categories, value, true);
}

const Spelling *
categories_add(Categories *categories, Datum value, bool is_null, int64 rows)
{
	Spelling *spelling = find_spelling(categories, value, is_null);

	if (unlikely(!spelling))
		spelling = add_spelling(categories, value, false);
	if (likely(spelling))
		spelling->rows += rows;
	return spelling;
}

const Category *
categories_match(const Categories *categories, Datum value, bool *is_unknown)
{
	const Spelling *spelling = find_spelling(categories, value, false);

	if (likely(spelling))
	{
		*is_unknown = !spelling->category;
		return spelling->category;
	}

	Lookup lookup = look_up(categories, value);

	*is_unknown = lookup.is_unknown;
	return lookup.is_unknown ? NULL : lookup.by_key ? lookup.by_key : lookup.by_type;
}
