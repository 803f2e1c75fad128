#include "postgres.h"

#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "pg/hints.h"
#include "pg/scratch.h"
#include "reading/names.h"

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
	drop_scratch(caller);
	return found;
}

const Category *
categories_find(const Categories *categories, const char *name)
{
	const ValueType *type = &categories->type;
	const Category *found = type->is_string
	                            ? find_string(categories, name)
	                            : categories_with_key(categories, categories_key(categories, name));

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
