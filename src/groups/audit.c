#include "postgres.h"

#include "core/base/work.h"
#include "groups/audit.h"
#include "groups/classes.h"
#include "groups/query.h"

/* Sums of weights round, and half of them must still count as half. */
#define MEDIAN_SLACK 1e-12

/* One way to divide people: by the strata, and then by some of the attributes. */
typedef struct Breakdown
{
	const Grouping *combinations;
	List *within;
	List *attributes;
	int first_attribute; /* its position in a combination */
	GroupCounts *groups; /* of all the strata */
	int group_count;
	GroupCounts **group_of; /* for each combination */
	int *stratum_of;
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

static int
compare_groups(const void *left, const void *right, void *context)
{
	const Breakdown *breakdown = context;
	int a = *(const int *) left;
	int b = *(const int *) right;
	int order = compare_strata(breakdown, a, b);

	work_check_interrupts();
	return order ? order
	             : compare_columns(breakdown, a, b, breakdown->attributes,
	                               breakdown->first_attribute);
}

static void
add_group(GroupTable *table, GroupValues values)
{
	check_group_count(table->group_count + 1);

	GroupCounts *group = &table->groups[table->group_count++];

	group->values = values;
	group->subject = group_subject(values, table->attributes);
	group->is_unknown = !group_is_known(values, list_length(table->attributes));
}

/* Adds a table for each stratum, with its groups in order and nothing counted yet. */
static List *
break_down(const GroupAudit *audit, Breakdown *breakdown)
{
	int count = grouping_count(breakdown->combinations);
	int class_count = list_length(audit->classes);
	int *order = WORK_ALLOC(int, count);
	int group_count = 0;
	List *tables = NIL;
	List *names = NIL;
	ListCell *cell;

	foreach (cell, breakdown->attributes)
		names = lappend(names, (char *) ((SourceColumn *) lfirst(cell))->name);
	for (int i = 0; i < count; i++)
		order[i] = i;
	qsort_arg(order, count, sizeof(int), compare_groups, breakdown);
	for (int i = 0; i < count; i++)
		group_count += i == 0 || compare_groups(&order[i - 1], &order[i], breakdown) != 0;

	GroupCounts *groups = WORK_ALLOC(GroupCounts, group_count);
	Confusion *confusions = WORK_ALLOC(Confusion, (size_t) group_count * class_count);
	GroupTable *table = NULL;
	int filled = 0;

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
			*table = (GroupTable){breakdown->attributes, names,
			                      group_subject(values, breakdown->within), &groups[filled]};
			tables = lappend(tables, table);
		}
		if (i == 0 || compare_groups(&order[i - 1], &order[i], breakdown) != 0)
		{
			add_group(table, values + breakdown->first_attribute);
			groups[filled].by_class = &confusions[(size_t) filled * class_count];
			filled++;
		}
		breakdown->group_of[order[i]] = &groups[filled - 1];
		breakdown->stratum_of[order[i]] = list_length(tables) - 1;
	}
	return tables;
}

/* Each stratum's lowest selected score, or NaN if it has none. */
static double *
find_cutoffs(const GroupRequest *request, const Cells *cells, const int *stratum_of, int strata)
{
	double *cutoffs = WORK_ALLOC(double, strata);
	double *totals = WORK_ALLOC(double, strata);
	double *passed = WORK_ALLOC(double, strata);
	double *previous = WORK_ALLOC(double, strata);

	for (int i = 0; i < strata; i++)
		cutoffs[i] = group_threshold(request);
	if (!request->above_median)
		return cutoffs;
	for (size_t i = 0; i < cells->count; i++)
	{
		work_check_interrupts();
		totals[stratum_of[cells->cells[i].combination]] += cells->cells[i].weighted.weight;
	}

	/* A score is above the median when the lower scores hold half of the weight or more. */
	for (size_t i = 0; i < cells->count; i++)
	{
		const Cell *cell = &cells->cells[i];
		int stratum = stratum_of[cell->combination];

		work_check_interrupts();
		if (isnan(cutoffs[stratum]) && cell->score > previous[stratum] && passed[stratum] > 0 &&
		    passed[stratum] >= totals[stratum] * (0.5 - MEDIAN_SLACK))
			cutoffs[stratum] = cell->score;
		passed[stratum] += cell->weighted.weight;
		previous[stratum] = cell->score;
	}
	return cutoffs;
}

static void
count_labelled(GroupCounts *group, int predicted, int labelled, const WeightedCount *weighted)
{
	weighted_add(&group->labelled, weighted);
	if (predicted == labelled)
		weighted_add(predicted == NO_CLASS ? &group->by_class[0].of[TRUE_NEGATIVE]
		                                   : &group->by_class[predicted].of[TRUE_POSITIVE],
		             weighted);
	else
	{
		if (predicted != NO_CLASS)
			weighted_add(&group->by_class[predicted].of[FALSE_POSITIVE], weighted);
		if (labelled != NO_CLASS)
			weighted_add(&group->by_class[labelled].of[FALSE_NEGATIVE], weighted);
	}
}

static void
count_unlabelled(GroupCounts *group, int predicted, const WeightedCount *weighted)
{
	weighted_add(&group->unlabelled, weighted);
	weighted_add(predicted == NO_CLASS ? &group->by_class[0].of[UNLABELLED_NEGATIVE]
	                                   : &group->by_class[predicted].of[UNLABELLED_POSITIVE],
	             weighted);
}

static void
count_cells(const GroupRequest *request, const Cells *cells, const Classes *classes,
            const Breakdown *breakdown, const double *cutoffs)
{
	for (size_t i = 0; i < cells->count; i++)
	{
		const Cell *cell = &cells->cells[i];
		GroupCounts *group = breakdown->group_of[cell->combination];
		int predicted;

		work_check_interrupts();
		if (request_has_score(request))
			predicted =
			    cell->score >= cutoffs[breakdown->stratum_of[cell->combination]] ? 0 : NO_CLASS;
		else
			predicted = classes->of_prediction[cell->prediction];
		if (cell->label == NO_LABEL)
			count_unlabelled(group, predicted, &cell->weighted);
		else
			count_labelled(group, predicted, classes->of_label[cell->label], &cell->weighted);
	}
}

static void
count_aucs(const Cells *cells, const Classes *classes, const Breakdown *breakdown)
{
	for (int i = 0; i < breakdown->group_count; i++)
		breakdown->groups[i].auc = auc_begin(breakdown->groups[i].by_class);
	for (const Cell *cell = cells->cells; cell < cells->cells + cells->count; cell++)
	{
		work_check_interrupts();
		if (cell->label != NO_LABEL)
			auc_add(&breakdown->group_of[cell->combination]->auc, cell->score,
			        classes->of_label[cell->label] != NO_CLASS, &cell->weighted);
	}
	for (int i = 0; i < breakdown->group_count; i++)
		auc_finish(&breakdown->groups[i].auc);
}

/*
 * Among many classes a row is a true negative of nearly all, so those are found by subtraction.
 * That fails only for a class with nearly all of a group's weight, and at most four can have it.
 */
static void
count_true_negatives(const Cells *cells, const Classes *classes, const Breakdown *breakdown)
{
	ListCell *item;

	for (GroupCounts *group = breakdown->groups; group < breakdown->groups + breakdown->group_count;
	     group++)
	{
		work_check_interrupts();
		for (int i = 0; i < list_length(classes->names); i++)
			if (!confusion_complete(&group->by_class[i], &group->labelled, &group->unlabelled))
				group->recounted = lappend_int(group->recounted, i);
	}
	for (const Cell *cell = cells->cells; cell < cells->cells + cells->count; cell++)
	{
		GroupCounts *group = breakdown->group_of[cell->combination];

		work_check_interrupts();
		foreach (item, group->recounted)
			if (cell->label != NO_LABEL && classes->of_label[cell->label] != lfirst_int(item) &&
			    classes->of_prediction[cell->prediction] != lfirst_int(item))
				weighted_add(&group->by_class[lfirst_int(item)].of[TRUE_NEGATIVE], &cell->weighted);
	}
}

GroupAudit
group_audit(const Source *source, const GroupRequest *request)
{
	Cells cells = cells_read(source, request);
	Classes classes = classes_find(&cells, request);
	GroupAudit audit = {
	    request,          NIL,
	    classes.names,    classes.is_multiclass,
	    cells.people,     cells.skipped,
	    cells.unlabelled, cells.combinations->columns + list_length(request->within)};
	int attributes = list_length(request->groups);
	const double *cutoffs = NULL;

	/* Each attribute alone, and then their intersection. */
	for (int i = 0; i < attributes + (attributes > 1); i++)
	{
		Breakdown breakdown = {.combinations = cells.combinations,
		                       .within = request->within,
		                       .attributes = i < attributes
		                                         ? list_make1(list_nth(request->groups, i))
		                                         : request->groups,
		                       .first_attribute = list_length(request->within) + i % attributes};
		List *tables = break_down(&audit, &breakdown);

		if (!cutoffs)
			cutoffs = find_cutoffs(request, &cells, breakdown.stratum_of, list_length(tables));
		count_cells(request, &cells, &classes, &breakdown, cutoffs);
		if (request_has_auc(request))
			count_aucs(&cells, &classes, &breakdown);
		if (list_length(classes.names) > 1)
			count_true_negatives(&cells, &classes, &breakdown);
		audit.tables = list_concat(audit.tables, tables);
	}
	work_free(cells.cells);
	return audit;
}
