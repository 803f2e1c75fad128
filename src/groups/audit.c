#include "postgres.h"

#include "core/base/work.h"
#include "groups/audit.h"
#include "groups/membership.h"

/* A share of the people is a product that rounds. */
#define SHARE_SLACK 1e-12

/* One way to divide people: by the strata, and then by some of the attributes. */
typedef struct Breakdown
{
	const Grouping *combinations;
	List *within; /* the first columns of a combination */
	List *attributes;
	int first_attribute; /* its position in a combination */
	GroupCounts *groups; /* of all the strata */
	int group_count;
	GroupCounts **group_of; /* for each combination */
	int *stratum_of;
	List *tables;
	Dictionary distinct; /* groups, which many strata share */
	List *subjects;      /* of those */
} Breakdown;

static int
compare_columns(const Breakdown *breakdown, int a, int b, List *columns, int first)
{
	return group_compare(grouping_group(breakdown->combinations, a) + first,
	                     grouping_group(breakdown->combinations, b) + first, list_length(columns));
}

static int
compare_strata(const Breakdown *breakdown, int a, int b)
{
	return compare_columns(breakdown, a, b, breakdown->within, 0);
}

static bool
is_same_group(const Breakdown *breakdown, int a, int b)
{
	work_check_interrupts();
	return compare_strata(breakdown, a, b) == 0 &&
	       compare_columns(breakdown, a, b, breakdown->attributes, breakdown->first_attribute) == 0;
}

static void
add_group(Breakdown *breakdown, GroupTable *table, GroupValues values)
{
	check_group_count(table->group_count + 1);

	GroupCounts *group = &table->groups[table->group_count++];
	int number = dictionary_add(&breakdown->distinct, (const char *) values,
	                            list_length(table->attributes) * (int) sizeof(Category *));

	if (number == list_length(breakdown->subjects))
		breakdown->subjects =
		    lappend(breakdown->subjects, group_subject(values, table->attributes));
	group->values = values;
	group->subject = list_nth(breakdown->subjects, number);
	group->is_unknown = !group_is_known(values, list_length(table->attributes));
}

/* Adds a table for each stratum, with its groups in order and nothing counted yet. */
static void
break_down(const GroupRequest *request, Breakdown *breakdown)
{
	int count = grouping_count(breakdown->combinations);
	int periods = request->period != NULL;
	List *shown = list_copy_tail(breakdown->within, periods);
	int *order = grouping_order(breakdown->combinations, list_length(breakdown->within),
	                            breakdown->first_attribute, list_length(breakdown->attributes));
	int group_count = 0;
	List *tables = NIL;
	List *names = NIL;
	ListCell *cell;

	foreach (cell, breakdown->attributes)
		names = lappend(names, (char *) ((SourceColumn *) lfirst(cell))->name);
	for (int i = 0; i < count; i++)
		group_count += i == 0 || !is_same_group(breakdown, order[i - 1], order[i]);

	GroupCounts *groups = WORK_ALLOC(GroupCounts, group_count);
	GroupTable *table = NULL;
	int filled = 0;

	breakdown->distinct = dictionary_new();
	breakdown->groups = groups;
	breakdown->group_count = group_count;
	breakdown->group_of = WORK_ALLOC(GroupCounts *, count);
	breakdown->stratum_of = WORK_ALLOC(int, count);
	for (int i = 0; i < count; i++)
	{
		GroupValues values = grouping_group(breakdown->combinations, order[i]);

		if (i == 0 || compare_strata(breakdown, order[i - 1], order[i]) != 0)
		{
			table = WORK_ALLOC(GroupTable, 1);
			*table =
			    (GroupTable){breakdown->attributes, names, group_subject(values + periods, shown),
			                 &groups[filled], .period = periods ? values[0] : NULL};
			tables = lappend(tables, table);
		}
		if (i == 0 || !is_same_group(breakdown, order[i - 1], order[i]))
		{
			add_group(breakdown, table, values + breakdown->first_attribute);
			filled++;
		}
		breakdown->group_of[order[i]] = &groups[filled - 1];
		breakdown->stratum_of[order[i]] = list_length(tables) - 1;
	}
	breakdown->tables = tables;
	work_free(order);
}

double
table_min_people(const GroupTable *table, double min_size)
{
	double people = 0;

	for (int i = 0; i < table->group_count; i++)
		people += (double) group_people(&table->groups[i], METRIC_SELECTION_RATE);
	return min_size < 1 ? fmax(1, min_size * people * (1 - SHARE_SLACK)) : min_size;
}

/* `counting` keeps the cutoffs of the first breakdown that it meets. */
static void
fill_breakdown(Breakdown *breakdown, Counting *counting)
{
	ListCell *cell;

	break_down(counting->request, breakdown);
	counting->stratum_of = breakdown->stratum_of;
	counting->strata = list_length(breakdown->tables);
	if (!counting->cutoffs)
		counting->cutoffs = find_cutoffs(counting);
	counting->group_of = breakdown->group_of;
	counting->groups = breakdown->groups;
	counting->group_count = breakdown->group_count;
	count_groups(counting);
	if (counting->request->membership && counting->request->prediction)
		infer_rates(counting);
	foreach (cell, breakdown->tables)
		((GroupTable *) lfirst(cell))->min_people =
		    table_min_people(lfirst(cell), counting->request->min_size);
	for (int i = 0; i < grouping_count(breakdown->combinations); i++)
		((GroupTable *) list_nth(breakdown->tables, breakdown->stratum_of[i]))->cutoff =
		    counting->cutoffs[i];
}

/* The same groups, with each period's strata together. */
static List *
pool_strata(const Breakdown *strata, Counting *counting)
{
	Breakdown pooled = {strata->combinations,
	                    list_truncate(list_copy(strata->within), counting->request->period != NULL),
	                    strata->attributes, strata->first_attribute};
	int *pool_of = WORK_ALLOC(int, list_length(strata->tables));
	ListCell *cell;

	fill_breakdown(&pooled, counting);
	for (int i = 0; i < grouping_count(strata->combinations); i++)
	{
		const GroupTable *pool = list_nth(pooled.tables, pooled.stratum_of[i]);

		strata->group_of[i]->pooled = (int) (pooled.group_of[i] - pool->groups);
		pool_of[strata->stratum_of[i]] = pooled.stratum_of[i];
	}
	foreach (cell, strata->tables)
	{
		GroupTable *pool = list_nth(pooled.tables, pool_of[foreach_current_index(cell)]);

		pool->strata = lappend(pool->strata, lfirst(cell));
		if (counting->request->above_median)
			pool->cutoff = NAN;
	}
	return pooled.tables;
}

GroupAudit
group_audit_of(const Cells *cells, const Classes *classes, const GroupRequest *request)
{
	List *strata = request_strata(request);
	GroupAudit audit = {.request = request,
	                    .classes = classes->names,
	                    .favorable = classes->favorable,
	                    .is_multiclass = classes->is_multiclass,
	                    .people = cells->people,
	                    .skipped = cells->skipped,
	                    .unlabelled = cells->unlabelled,
	                    .attributes = cells->combinations->columns + list_length(strata),
	                    .rows = cells->rows};
	Counting counting = {request, cells, classes};
	int attributes = list_length(request->groups);

	/* Each attribute alone, and then their intersection. Without any, everyone is one group. */
	for (int i = 0; i < attributes + (attributes != 1); i++)
	{
		Breakdown breakdown = {.combinations = cells->combinations,
		                       .within = strata,
		                       .attributes = i < attributes
		                                         ? list_make1(list_nth(request->groups, i))
		                                         : request->groups,
		                       .first_attribute = list_length(strata) + (i < attributes ? i : 0)};

		fill_breakdown(&breakdown, &counting);
		audit.countings =
		    lappend(audit.countings, memcpy(palloc(sizeof(Counting)), &counting, sizeof(Counting)));
		audit.tables = list_concat(audit.tables, request->pools_strata && request->within
		                                             ? pool_strata(&breakdown, &counting)
		                                             : breakdown.tables);
	}
	return audit;
}

GroupAudit
group_audit(const Source *source, const GroupRequest *request)
{
	Cells *cells = WORK_ALLOC(Cells, 1);
	Classes *classes = WORK_ALLOC(Classes, 1);

	*cells = cells_read(source, request);
	*classes = classes_find(cells, request);

	GroupAudit audit = group_audit_of(cells, classes, request);

	if (request->values.read)
		return audit;
	if (cells->rows)
		rows_end(cells->rows);
	work_free(cells->cells);
	return audit;
}
