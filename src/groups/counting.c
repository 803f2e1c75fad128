#include "postgres.h"

#include "core/base/work.h"
#include "groups/counting.h"
#include "groups/query.h"

/* Sums of weights round, and half of them must still count as half. */
#define MEDIAN_SLACK 1e-12

static double *
stratum_cutoffs(const GroupRequest *request, const Cells *cells, const int *stratum_of, int strata)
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

double *
find_cutoffs(const Counting *counting)
{
	const Cells *cells = counting->cells;
	const int *stratum_of = counting->stratum_of;
	const double *by_stratum =
	    stratum_cutoffs(counting->request, cells, stratum_of, counting->strata);
	double *cutoffs = WORK_ALLOC(double, grouping_count(cells->combinations));

	for (int i = 0; i < grouping_count(cells->combinations); i++)
		cutoffs[i] = by_stratum[stratum_of[i]];
	return cutoffs;
}

static inline int
predicted_class(const Counting *counting, const Cell *cell)
{
	if (counting->cells->predictions)
		return counting->classes->of_prediction[cell->prediction];
	return cell->score >= counting->cutoffs[cell->combination] ? 0 : NO_CLASS;
}

/* Only selection rates read these, so labels do not matter. */
static ConfusionCell
favorable_cell(const Counting *counting, const Cell *cell, bool is_low)
{
	const int *named = counting->classes->favorable_of_prediction;
	bool is_favorable = named ? named[cell->prediction] != NO_CLASS
	                          : (predicted_class(counting, cell) == NO_CLASS) == is_low;

	return is_favorable ? UNLABELLED_POSITIVE : UNLABELLED_NEGATIVE;
}

static bool
favors_low(const Counting *counting)
{
	return request_has_score(counting->request) && request_favors_low(counting->request);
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
count_cells(const Counting *counting)
{
	const Classes *classes = counting->classes;
	bool is_low = favors_low(counting);

	for (size_t i = 0; i < counting->cells->count; i++)
	{
		const Cell *cell = &counting->cells->cells[i];
		GroupCounts *group = counting->group_of[cell->combination];

		work_check_interrupts();
		if (cell->label == NO_LABEL)
			count_unlabelled(group, predicted_class(counting, cell), &cell->weighted);
		else
			count_labelled(group, predicted_class(counting, cell), classes->of_label[cell->label],
			               &cell->weighted);
		if (classes->favorable)
			weighted_add(&group->by_class[1].of[favorable_cell(counting, cell, is_low)],
			             &cell->weighted);
	}
}

static void
count_losses(const Counting *counting)
{
	for (int i = 0; i < grouping_count(counting->cells->combinations); i++)
	{
		Loss *sum = &counting->group_of[i]->loss;
		Loss loss = counting->cells->losses[i];

		*sum = (Loss){sum->skipped + loss.skipped, sum->skipped_weight + loss.skipped_weight,
		              sum->weightless + loss.weightless};
	}
}

static ConfusionCell
confusion_cell(const Counting *counting, const Cell *cell, int class_index)
{
	bool is_predicted = predicted_class(counting, cell) == class_index;

	if (cell->label == NO_LABEL)
		return is_predicted ? UNLABELLED_POSITIVE : UNLABELLED_NEGATIVE;
	if (counting->classes->of_label[cell->label] == class_index)
		return is_predicted ? TRUE_POSITIVE : FALSE_NEGATIVE;
	return is_predicted ? FALSE_POSITIVE : TRUE_NEGATIVE;
}

ConfusionCell
counted_cell(const Counting *counting, const Cell *cell, Metric metric)
{
	return counting->classes->favorable && !metric_needs_label(metric)
	           ? favorable_cell(counting, cell, favors_low(counting))
	           : confusion_cell(counting, cell, 0);
}

static void
count_repeats(const Counting *counting, int matrices)
{
	int class_count = list_length(counting->classes->names);
	Repeats *all = WORK_ALLOC(Repeats, (size_t) counting->group_count * matrices);
	bool is_low = favors_low(counting);

	for (int i = 0; i < counting->group_count; i++)
		counting->groups[i].repeats = all + (size_t) i * matrices;
	for (size_t i = 0; i < counting->cells->count; i++)
	{
		const Cell *cell = &counting->cells->by_person[i].cell;
		const GroupCounts *group = counting->group_of[cell->combination];
		double share = cell->weighted.weight / (group->labelled.weight + group->unlabelled.weight);

		work_check_interrupts();
		for (int matrix = 0; matrix < matrices && share > 0; matrix++)
			repeats_add(&group->repeats[matrix], counting->cells->by_person[i].person,
			            matrix < class_count ? confusion_cell(counting, cell, matrix)
			                                 : favorable_cell(counting, cell, is_low),
			            share);
	}
	for (size_t i = 0; i < (size_t) counting->group_count * matrices; i++)
	{
		work_check_interrupts();
		repeats_finish(&all[i]);
	}
}

static void
count_aucs(const Counting *counting)
{
	const Cells *cells = counting->cells;
	Auc *aucs = WORK_ALLOC(Auc, counting->group_count);

	for (int i = 0; i < counting->group_count; i++)
	{
		aucs[i] = auc_begin(counting->groups[i].by_class);
		counting->groups[i].auc = &aucs[i];
	}
	for (const Cell *cell = cells->cells; cell < cells->cells + cells->count; cell++)
	{
		work_check_interrupts();
		if (cell->label != NO_LABEL)
			auc_add(counting->group_of[cell->combination]->auc, cell->score,
			        counting->classes->of_label[cell->label] != NO_CLASS, &cell->weighted);
	}
	for (int i = 0; i < counting->group_count; i++)
	{
		const Repeats *repeats = counting->groups[i].repeats;

		auc_finish(&aucs[i]);
		for (int label = 0; label < 2 && repeats; label++)
			aucs[i].sides[label].people =
			    repeats_people(repeats, metric_whole(label ? METRIC_TPR : METRIC_FPR));
	}
}

/*
 * Among many classes a row is a true negative of nearly all, so those are found by subtraction.
 * That fails only for a class with nearly all of a group's weight, and at most four can have it.
 */
static void
count_true_negatives(const Counting *counting)
{
	const Cells *cells = counting->cells;
	const Classes *classes = counting->classes;
	ListCell *item;

	for (GroupCounts *group = counting->groups; group < counting->groups + counting->group_count;
	     group++)
	{
		work_check_interrupts();
		for (int i = 0; i < list_length(classes->names); i++)
			if (!confusion_complete(&group->by_class[i], &group->labelled, &group->unlabelled))
				group->recounted = lappend_int(group->recounted, i);
	}
	for (const Cell *cell = cells->cells; cell < cells->cells + cells->count; cell++)
	{
		GroupCounts *group = counting->group_of[cell->combination];

		work_check_interrupts();
		foreach (item, group->recounted)
			if (cell->label != NO_LABEL && classes->of_label[cell->label] != lfirst_int(item) &&
			    classes->of_prediction[cell->prediction] != lfirst_int(item))
				weighted_add(&group->by_class[lfirst_int(item)].of[TRUE_NEGATIVE], &cell->weighted);
	}
}

void
count_groups(const Counting *counting)
{
	int class_count = list_length(counting->classes->names);
	int matrices = class_count + (counting->classes->favorable != NULL);
	Confusion *confusions = WORK_ALLOC(Confusion, (size_t) counting->group_count * matrices);

	for (int i = 0; i < counting->group_count; i++)
		counting->groups[i].by_class = confusions + (size_t) i * matrices;
	count_losses(counting);
	if (class_count == 0)
		return;
	count_cells(counting);
	if (counting->cells->by_person)
		count_repeats(counting, matrices);
	if (request_has_auc(counting->request))
		count_aucs(counting);
	if (class_count > 1)
		count_true_negatives(counting);
}
