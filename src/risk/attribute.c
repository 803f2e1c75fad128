#include "postgres.h"

#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "reading/names.h"
#include "risk/attribute.h"

#define MAX_VALUES 100

static void
check_count(const SensitiveAttribute *attribute)
{
	if (attribute->count > MAX_VALUES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("sensitive column \"%s\" has more than %d values", attribute->column->name,
		               MAX_VALUES),
		        errhint("Band it, or list a few values to try in domains."));
}

SensitiveAttribute
attribute_begin(const Source *source, const SourceColumn *column, const ListedValues *listed,
                Reading *reading)
{
	if (type_is_array(column->type) || type_is_rowtype(column->type))
		reject_column_type(column, "a single value");

	SensitiveAttribute attribute = {
	    .column = column,
	    .type = lookup_type_cache(TupleDescAttr(source->columns, column->position)->atttypid, 0),
	    .categories = categories_new(reading, column, READ_AS_GROUPS, MAX_VALUES + 1),
	    .is_listed = listed->is_listed,
	    .extra_is_only_null = true,
	    .axis = -1};

	for (int i = 0; i < listed->count; i++)
	{
		categories_list(attribute.categories, listed->values[i]);
		/* The first spelling is NULL. */
		attribute.count = list_length(attribute.categories->spellings) - 1;
		check_count(&attribute);
	}
	return attribute;
}

static void
need_extra_slot(SensitiveAttribute *attribute, const Spelling *spelling)
{
	attribute->has_extra_slot = true;
	attribute->extra_is_only_null &= spelling && !spelling->text;
}

void
attribute_meet(SensitiveAttribute *attribute, const Spelling *spelling)
{
	if (!attribute->is_listed)
		attribute->count = list_length(attribute->categories->arrivals);
	check_count(attribute);
	if (!spelling || !spelling->category || spelling->category->is_listed != attribute->is_listed)
		need_extra_slot(attribute, spelling);
}

/*
 * Adds the spellings to try for one value. The model knows the column's spelling, so that is tried
 * in place of a listed one that no row has. Listing several spellings tries each of them.
 */
static void
add_values(SensitiveAttribute *attribute, const Category *category)
{
	int first = attribute->count;

	for (const Spelling *spelling = category->spellings; spelling; spelling = spelling->next)
		if (spelling->is_listed)
		{
			int slot = attribute->count++;

			for (; slot > first && strcmp(attribute->values[slot - 1]->text, spelling->text) > 0;
			     slot--)
				attribute->values[slot] = attribute->values[slot - 1];
			attribute->values[slot] = spelling;
		}
	if (attribute->count == first ||
	    (attribute->count == first + 1 && attribute->values[first]->rows == 0))
	{
		attribute->values[first] = category->spellings;
		attribute->count = first + 1;
	}
	if (attribute->count == first + 1)
		for (const Spelling *spelling = category->spellings; spelling; spelling = spelling->next)
			attribute->placements[spelling->number].same_slot = first;
}

void
attribute_finish(SensitiveAttribute *attribute)
{
	Categories *categories = attribute->categories;
	ListCell *cell;

	categories_finish(categories);
	attribute->values = WORK_ALLOC(const Spelling *, attribute->count);
	attribute->placements = WORK_ALLOC(Placement, list_length(categories->spellings));
	attribute->count = 0;
	for (int i = 0; i < list_length(categories->spellings); i++)
		attribute->placements[i] = (Placement){NO_SLOT, NO_SLOT};
	foreach (cell, categories->sorted)
		if (((Category *) lfirst(cell))->is_listed == attribute->is_listed)
			add_values(attribute, lfirst(cell));
	for (int slot = 0; slot < attribute->count; slot++)
		attribute->placements[attribute->values[slot]->number] = (Placement){slot, NO_SLOT};
	foreach (cell, categories->spellings)
	{
		const Spelling *spelling = lfirst(cell);

		if (spelling->rows > 0 && attribute->placements[spelling->number].slot == NO_SLOT)
		{
			need_extra_slot(attribute, spelling);
			attribute->placements[spelling->number].slot = attribute->count;
		}
	}
}

/* An amount with too many values to try, such as an income, meets a listed one only by chance. */
static bool
domain_fits_rows(const SensitiveAttribute *attribute)
{
	const Categories *categories = attribute->categories;

	for (int slot = 0; slot < attribute->count; slot++)
		if (attribute->values[slot]->category->rows > 0)
			return true;
	return list_length(categories->sorted) > MAX_VALUES + attribute->count &&
	       (categories->are_numbers || !type_is_string(attribute->column->type));
}

void
attribute_check(const SensitiveAttribute *attribute)
{
	const char *name = attribute->column->name;

	if (attribute->count < 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("sensitive column \"%s\" has %s, so the audit would test nothing", name,
		               attribute->count == 0
		                   ? "no value"
		                   : psprintf("only the value \"%s\"", attribute->values[0]->text)),
		        errhint("List two or more values to try in domains."));
	if (!domain_fits_rows(attribute))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("no row has any of the values that domains lists for column \"%s\"", name),
		        errdetail("The column has %s.", categories_list_values(attribute->categories)),
		        errhint("List at least one of them."));
}
