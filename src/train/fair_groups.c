#include "postgres.h"

#include "core/base/work.h"
#include "train/fair_groups.h"

/* Each has two of the trees' outputs. */
#define MAX_COMBINATIONS 250

/* Numbers the rows' combinations of some attributes, as they first come. */
static int *
number_rows(const People *people, List *attributes, List **names)
{
	int *numbers = WORK_ALLOC(int, people->count);
	int *codes = WORK_ALLOC(int, list_length(attributes));
	Dictionary combinations = dictionary_new();

	*names = NIL;
	for (int i = 0; i < people->count; i++)
	{
		const char *name = "";

		work_check_interrupts();
		for (int a = 0; a < list_length(attributes); a++)
			codes[a] = (int) people->rows[i][((TableField *) list_nth(attributes, a))->first];
		numbers[i] = dictionary_add(&combinations, (char *) codes,
		                            list_length(attributes) * (int) sizeof(int));
		if (numbers[i] < list_length(*names))
			continue;
		if (numbers[i] == MAX_COMBINATIONS)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			        errmsg("groups has more than %d combinations of values", MAX_COMBINATIONS),
			        errhint("Band the values, or merge rare ones."));
		for (int a = 0; a < list_length(attributes); a++)
			name = psprintf("%s%s%s", name, a > 0 ? " / " : "",
			                (char *) list_nth(
			                    ((TableField *) list_nth(attributes, a))->plain->names, codes[a]));
		*names = lappend(*names, (char *) name);
	}
	return numbers;
}

static void
add_families(FairGroups *groups, const People *people, List *attributes, Measure measure,
             double min_rows)
{
	List *names;
	const int *group_of_row = number_rows(people, attributes, &names);
	int *rows = WORK_ALLOC(int, list_length(names));
	int *numbers = WORK_ALLOC(int, list_length(names));
	int compared = 0;

	for (int i = 0; i < people->count; i++)
		rows[group_of_row[i]]++;
	for (int g = 0; g < list_length(names); g++)
	{
		numbers[g] = rows[g] >= min_rows ? compared++ : NOT_COMPARED;
		if (numbers[g] == NOT_COMPARED)
			groups->left_out = lappend(groups->left_out, list_nth(names, g));
		else if (rows[g] < groups->smallest_rows)
		{
			groups->smallest = list_nth(names, g);
			groups->smallest_rows = rows[g];
		}
	}
	for (int m = 0; m < measured_metrics[measure].count && compared > 1; m++)
	{
		int *group_of = WORK_ALLOC(int, groups->cells);
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): count is 1 or 2. */
		int whole = metric_whole(measured_metrics[measure].metrics[m]);

		for (int i = 0; i < people->count; i++)
			for (int label = 0; label < 2; label++)
				group_of[groups->cell_of[i] / 2 * 2 + label] =
				    whole >> (label ? TRUE_POSITIVE : FALSE_POSITIVE) & 1 ? numbers[group_of_row[i]]
				                                                          : NOT_COMPARED;
		groups->families[groups->family_count++] = (RateFamily){compared, group_of};
	}
}

FairGroups
fair_groups_find(FitTable *table, List *attributes, const bool *is_positive, Measure measure,
                 double min_size)
{
	const People *people = &table->people;
	FairGroups groups = {.families = WORK_ALLOC(RateFamily, 2 * (list_length(attributes) + 1)),
	                     .smallest_rows = PG_INT32_MAX};
	double min_rows = min_size < 1 ? min_size * people->count : min_size;
	List *names;
	ListCell *cell;

	foreach (cell, attributes)
		table_encode(table, lfirst(cell), MAX_COMBINATIONS, NIL);
	groups.cell_of = number_rows(people, attributes, &names);
	groups.cells = 2 * list_length(names);
	for (int i = 0; i < people->count; i++)
		groups.cell_of[i] = 2 * groups.cell_of[i] + is_positive[i];
	foreach (cell, attributes)
		add_families(&groups, people, list_make1(lfirst(cell)), measure, min_rows);
	if (list_length(attributes) > 1)
		add_families(&groups, people, attributes, measure, min_rows);
	if (groups.family_count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("groups has fewer than two groups of at least %.0f rows to compare",
		               ceil(min_rows)),
		        errhint("Add rows, or lower options.min_size."));
	return groups;
}
