/* What needs all of a column's values: the last merges, each category's name, and their order. */
#include "postgres.h"

#include "core/base/work.h"
#include "pg/scratch.h"
#include "reading/categories.h"

/* Y joins true, and N false, unless T or F is there as well and they may all be letters. */
static void
merge_letter(Categories *categories, const char *letter, const char *truth, bool is_surely_boolean)
{
	Category *alone = categories_with_key(categories, letter);
	Category *words = categories_with_key(categories, truth);

	if (!alone || !words || alone == words)
		return;

	const char *other_letter = NULL;
	const char *word = NULL;

	for (const Spelling *spelling = words->spellings; spelling && !is_surely_boolean;
	     spelling = spelling->next)
	{
		ClassName name = class_name_of(spelling->text);

		if (class_is_letter(&name))
			other_letter = spelling->text;
		else if (isnan(name.number))
			word = spelling->text;
	}
	if (other_letter && word)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s column \"%s\" has \"%s\", which may be the class \"%s\", \"%s\" or both",
		               categories->column->argument, categories->column->name, word, other_letter,
		               alone->spellings->text),
		        errhint("Pass a SELECT that spells each class one way, or list the values that are "
		                "not booleans in unknown."));
	if (other_letter)
		categories->are_booleans = false;
	else
		category_merge(alone, words);
}

static void
merge_letters(Categories *categories)
{
	bool is_surely_boolean =
	    categories->are_booleans &&
	    (categories_with_key(categories, "y") || categories_with_key(categories, "1")) &&
	    (categories_with_key(categories, "n") || categories_with_key(categories, "0"));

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
	categories->are_numbers = is_class || categories->type.is_string;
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
	drop_scratch(caller);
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

	category->rows = (*commonest)->rows;
	for (Spelling **link = &(*commonest)->next; *link; link = &(*link)->next)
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
	if (categories->type.is_ordered)
		order = values_compare(&categories->type, a->value, b->value);
	else if (categories->are_numbers)
		order = (a->category->size > b->category->size) - (a->category->size < b->category->size);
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
	MemoryContext caller = MemoryContextSwitchTo(categories->memory);
	ListCell *cell;

	find_value_types(categories);
	if (categories->kind == READ_AS_CLASSES)
		merge_letters(categories);
	foreach (cell, categories->arrivals)
	{
		Category *category = lfirst(cell);

		if (category->merged_into)
			continue;
		put_commonest_first(category);
		if (categories->are_numbers)
			category->size = strtod(skip_spaces(category_name(category)), NULL);
		categories->sorted = lappend(categories->sorted, category);
	}
	if (categories->sorted != NIL)
		qsort_arg(categories->sorted->elements, list_length(categories->sorted), sizeof(ListCell),
		          compare_categories, categories);
	foreach (cell, categories->sorted)
		((Category *) lfirst(cell))->position = foreach_current_index(cell);
	if (categories->reading)
		make_notes(categories, categories->reading);
	MemoryContextSwitchTo(caller);
}
