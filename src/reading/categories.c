#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "pg/dictionary.h"
#include "pg/hints.h"
#include "pg/scratch.h"
#include "reading/categories.h"
#include "reading/typed_value.h"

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
	MemoryContext memory;
	Reading *reading;
	UnknownWords unknown;
	ValueType type;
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

	*index = (struct CategoryIndex){.memory = CurrentMemoryContext,
	                                .reading = reading,
	                                .unknown = reading ? reading->unknown : (UnknownWords){0},
	                                .type = value_type_of(column),
	                                .room = limit,
	                                .bytes = dictionary_new(),
	                                .keys = dictionary_new()};
	if (index->type.is_loose && kind != READ_AS_EXACT_CLASSES)
		index->equals = equals_create(CurrentMemoryContext, 16, &index->type);
	*categories = (Categories){column, kind, list_make1(&index->null), .index = index};
	return categories;
}

static const char *
key_of(const Categories *categories, const char *text)
{
	if (categories->kind == READ_AS_EXACT_CLASSES)
		return text;
	return categories->kind == READ_AS_CLASSES ? class_name_of(text).key : fold_spelling(text);
}

static Category *
find_key(const struct CategoryIndex *index, const char *key)
{
	int number = dictionary_find(&index->keys, key, (int) strlen(key));

	return number < 0 ? NULL : category_merged(list_nth(index->category_of_key, number));
}

static Lookup
look_up(const Categories *categories, Datum value)
{
	const struct CategoryIndex *index = categories->index;
	const char *text = value_text(&index->type, value);
	const EqualValue *equal = index->equals ? equals_lookup(index->equals, value) : NULL;
	Lookup lookup = {text, key_of(categories, text)};

	lookup.by_key = find_key(index, lookup.key);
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
	if (categories->kind != READ_AS_GROUPS && lookup->is_unknown &&
	    class_name_of(lookup->text).truth != NO_TRUTH)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("unknown would leave out the class \"%s\" of %s column \"%s\"", lookup->text,
		               column->argument, column->name),
		        errhint("It applies to every column. For a code of one column, pass a SELECT with "
		                "NULLIF()."));
}

static void
merge(Category *category, Category *into)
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
	if (!lookup->by_key && !index->type.is_plain)
	{
		dictionary_add(&index->keys, lookup->key, (int) strlen(lookup->key));
		index->category_of_key = lappend(index->category_of_key, category);
	}
	if (!lookup->by_type && index->equals)
		equals_insert(index->equals, value, &found)->category = category;
	if (lookup->by_type && lookup->by_type != category)
		merge(lookup->by_type, category);
	return category;
}

/* Other bytes can have the same text, as the numerics 1.0 and 1.00 do. */
static Spelling *
spelling_with_text(const Categories *categories, const Category *category, const char *text)
{
	for (Spelling *spelling = category->spellings; spelling && !categories->index->type.is_string;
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
	const char *bytes = value_bytes(&index->type, &value, &length);

	if (!is_listed)
		check_unambiguous(categories, &lookup);
	if (!is_listed && !lookup.is_unknown && !lookup.by_key && !lookup.by_type)
	{
		if (index->room == 0)
			return NULL;
		index->room--;
	}

	MemoryContext caller = MemoryContextSwitchTo(index->memory);
	Datum copy = value_copy(&index->type, value);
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
find_spelling(struct CategoryIndex *index, Datum value, bool is_null)
{
	int length;

	if (is_null)
		return &index->null;

	const char *bytes = value_bytes(&index->type, &value, &length);
	int number = dictionary_find(&index->bytes, bytes, length);

	return number < 0 ? NULL : list_nth(index->spelling_of_bytes, number);
}

const Spelling *
categories_spelling(const Categories *categories, Datum value, bool is_null)
{
	return find_spelling(categories->index, value, is_null);
}

const Spelling *
categories_list(Categories *categories, Datum value)
{
	const Spelling *spelling = find_spelling(categories->index, value, false);

	work_check_interrupts();
	return spelling ? spelling : add_spelling(categories, value, true);
}

const Spelling *
categories_add(Categories *categories, Datum value, bool is_null, int64 rows)
{
	Spelling *spelling = find_spelling(categories->index, value, is_null);

	if (unlikely(!spelling))
		spelling = add_spelling(categories, value, false);
	if (likely(spelling))
		spelling->rows += rows;
	return spelling;
}

const Category *
categories_match(const Categories *categories, Datum value, bool *is_unknown)
{
	const Spelling *spelling = find_spelling(categories->index, value, false);

	if (likely(spelling))
	{
		*is_unknown = !spelling->category;
		return spelling->category;
	}

	Lookup lookup = look_up(categories, value);

	*is_unknown = lookup.is_unknown;
	return lookup.is_unknown ? NULL : lookup.by_key ? lookup.by_key : lookup.by_type;
}

/* Y joins true, and N false, unless T or F is there as well and they may all be letters. */
static void
merge_letter(Categories *categories, const char *letter, const char *truth, bool is_surely_boolean)
{
	Category *alone = find_key(categories->index, letter);
	Category *words = find_key(categories->index, truth);

	if (!alone || !words || alone == words)
		return;
	for (const Spelling *spelling = words->spellings; spelling && !is_surely_boolean;
	     spelling = spelling->next)
	{
		ClassName name = class_name_of(spelling->text);

		if (class_is_letter(&name))
		{
			categories->are_booleans = false;
			return;
		}
	}
	merge(alone, words);
}

static void
merge_letters(Categories *categories)
{
	const struct CategoryIndex *index = categories->index;
	bool is_surely_boolean = categories->are_booleans &&
	                         (find_key(index, "y") || find_key(index, "1")) &&
	                         (find_key(index, "n") || find_key(index, "0"));

	merge_letter(categories, "y", "1", is_surely_boolean);
	merge_letter(categories, "n", "0", is_surely_boolean);
}

static void
find_value_types(Categories *categories)
{
	bool is_class = categories->kind != READ_AS_GROUPS;
	MemoryContext caller = begin_scratch();
	ListCell *cell;

	/* Groups of another type than text are sorted by that type, so they need no look. */
	categories->are_numbers = is_class || categories->index->type.is_string;
	categories->are_booleans = is_class;
	foreach (cell, categories->spellings)
	{
		const Spelling *spelling = lfirst(cell);

		work_check_interrupts();
		MemoryContextReset(CurrentMemoryContext);
		if (spelling->category && is_class)
		{
			ClassName name = class_name_of(spelling->text);

			categories->are_numbers &= !isnan(name.number);
			categories->are_booleans &= name.truth != NO_TRUTH;
		}
		else if (spelling->category && categories->are_numbers)
			categories->are_numbers = canonical_number(fold_spelling(spelling->text)) != NULL;
	}
	MemoryContextDelete(MemoryContextSwitchTo(caller));
	categories->are_numbers |= type_is_number(categories->column->type);
}

static bool
is_commoner(const Spelling *a, const Spelling *b)
{
	return !b || (a->rows != b->rows ? a->rows > b->rows : strcmp(a->text, b->text) < 0);
}

static void
put_commonest_first(Category *category)
{
	Spelling **commonest = &category->spellings;

	for (Spelling **link = commonest; *link; link = &(*link)->next)
	{
		work_check_interrupts();
		category->rows += (*link)->rows;
		if (is_commoner(*link, *commonest))
			commonest = link;
	}

	Spelling *first = *commonest;

	*commonest = first->next;
	first->next = category->spellings;
	category->spellings = first;
}

static int
compare_categories(const void *left, const void *right, void *context)
{
	const Categories *categories = context;
	const Spelling *a = ((Category *) lfirst((const ListCell *) left))->spellings;
	const Spelling *b = ((Category *) lfirst((const ListCell *) right))->spellings;
	const char *a_text = skip_spaces(a->text);
	const char *b_text = skip_spaces(b->text);
	int order = 0;

	work_check_interrupts();
	if (categories->index->type.is_ordered)
		order = values_compare(&categories->index->type, a->value, b->value);
	else if (categories->are_numbers)
		order = float8_cmp_internal(strtod(a_text, NULL), strtod(b_text, NULL));
	if (order == 0)
		order = strcmp(a_text, b_text);
	return order ? order : strcmp(a->text, b->text);
}

/* Each note has the commonest case as its example. */
static void
make_notes(const Categories *categories, Reading *reading)
{
	const Spelling *unknown = NULL;
	const Spelling *merged = NULL;
	int64 unknown_rows = 0;
	int merged_count = 0;
	ListCell *cell;

	/* The first is NULL itself. */
	for_each_from (cell, categories->spellings, 1)
	{
		const Spelling *spelling = lfirst(cell);

		if (!spelling->category)
		{
			unknown_rows += spelling->rows;
			unknown = is_commoner(spelling, unknown) ? spelling : unknown;
		}
		else if (spelling->rows > 0 && spelling != spelling->category->spellings &&
		         !spelling->is_listed)
		{
			merged_count++;
			merged = is_commoner(spelling, merged) ? spelling : merged;
		}
	}
	if (unknown)
		reading_note_unknown(reading, categories->column->name, unknown_rows, unknown->text);
	if (merged)
		reading_note_merged(reading, categories->column->name, merged_count, merged->text,
		                    category_name(merged->category));
}

void
categories_finish(Categories *categories)
{
	MemoryContext caller = MemoryContextSwitchTo(categories->index->memory);
	ListCell *cell;

	find_value_types(categories);
	if (categories->kind == READ_AS_CLASSES)
		merge_letters(categories);
	foreach (cell, categories->arrivals)
		if (!((Category *) lfirst(cell))->merged_into)
		{
			put_commonest_first(lfirst(cell));
			categories->sorted = lappend(categories->sorted, lfirst(cell));
		}
	if (categories->sorted != NIL)
		qsort_arg(categories->sorted->elements, list_length(categories->sorted), sizeof(ListCell),
		          compare_categories, categories);
	foreach (cell, categories->sorted)
		((Category *) lfirst(cell))->position = foreach_current_index(cell);
	if (categories->index->reading)
		make_notes(categories, categories->index->reading);
	MemoryContextSwitchTo(caller);
}

/* A string type takes any name as a value, so its own equality can have a say. */
static const Category *
find_string(const Categories *categories, const char *name)
{
	Oid input;
	Oid parameter;
	bool is_unknown;

	getTypeInputInfo(categories->column->type, &input, &parameter);
	return categories_match(categories, OidInputFunctionCall(input, (char *) name, parameter, -1),
	                        &is_unknown);
}

/* For a number or boolean in another form, and for plain types, which have no keys. */
static const Category *
find_as_class(const Categories *categories, const char *name)
{
	ClassName wanted = class_name_of(name);
	const Category *found = NULL;
	MemoryContext caller = begin_scratch();

	for (int i = 0; i < list_length(categories->sorted) && !found; i++)
	{
		ClassName own = class_name_of(category_name(list_nth(categories->sorted, i)));

		work_check_interrupts();
		if (same_class(&own, &wanted) || (categories->are_booleans && own.truth == wanted.truth))
			found = list_nth(categories->sorted, i);
		MemoryContextReset(CurrentMemoryContext);
	}
	MemoryContextDelete(MemoryContextSwitchTo(caller));
	return found;
}

const Category *
categories_find(const Categories *categories, const char *name)
{
	const ValueType *type = &categories->index->type;
	const Category *found = type->is_string ? find_string(categories, name)
	                                        : find_key(categories->index, key_of(categories, name));

	if (found || categories->kind == READ_AS_EXACT_CLASSES)
		return found;
	if (categories->kind == READ_AS_CLASSES || categories->are_numbers || type->is_plain)
		return find_as_class(categories, name);
	return NULL;
}

bool
categories_lack_class(const Categories *categories, const char *name)
{
	if (categories->sorted == NIL ||
	    (categories->are_booleans && class_name_of(name).truth != NO_TRUTH))
		return false;
	return !categories_find(categories, name);
}

char *
categories_list_values(const Categories *categories)
{
	const char **names = WORK_ALLOC(const char *, list_length(categories->sorted) + 1);
	int count = 0;
	ListCell *cell;

	foreach (cell, categories->sorted)
		if (((Category *) lfirst(cell))->rows > 0)
			names[count++] = category_name(lfirst(cell));
	return count > 0 ? quoted_names(names) : "no known value";
}
