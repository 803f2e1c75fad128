#include "postgres.h"

#include "core/base/work.h"
#include "groups/query.h"
#include "groups/reference.h"
#include "pg/scratch.h"
#include "pg/text.h"
#include "review/cutoffs.h"

/* Every score if there are few. Otherwise the first above each of as many even shares of people. */
static void
choose_thresholds(const Cells *cells, CutoffSweep *sweep)
{
	int steps = sweep->steps;
	int64 distinct = 0;
	double passed = 0;
	double next = 0;

	for (size_t i = 0; i < cells->count; i++)
		distinct += i == 0 || cells->cells[i].score != cells->cells[i - 1].score;
	sweep->thresholds = WORK_ALLOC(double, steps);
	sweep->steps = 0;
	for (size_t i = 0; i < cells->count && sweep->steps < steps;
	     passed += cells->cells[i++].weighted.rows)
	{
		double step = floor(passed * steps / (double) cells->people);

		if ((i > 0 && cells->cells[i].score == cells->cells[i - 1].score) ||
		    (distinct > steps && step < next))
			continue;
		sweep->thresholds[sweep->steps++] = cells->cells[i].score;
		next = step + 1;
	}
}

static bool
runs_backwards(const Cells *cells, const Classes *classes, double confidence)
{
	const Cell *end = cells->cells + cells->count;
	Confusion sides = {};

	for (const Cell *cell = cells->cells; cell < end; cell++)
		if (cell->label != NO_LABEL)
			weighted_add(&sides.of[classes->of_label[cell->label] != NO_CLASS ? TRUE_POSITIVE
			                                                                  : TRUE_NEGATIVE],
			             &cell->weighted);

	Auc auc = auc_begin(&sides);

	for (const Cell *cell = cells->cells; cell < end; cell++)
		if (cell->label != NO_LABEL)
			auc_add(&auc, cell->score, classes->of_label[cell->label] != NO_CLASS, &cell->weighted);
	auc_finish(&auc);
	return auc_interval(&auc, confidence).high < 0.5;
}

static double
rate_of_everyone(const Comparison *comparison, Metric metric)
{
	Rate all = {};

	for (int i = 0; i < comparison->table->group_count; i++)
	{
		Rate rate = comparison_rate(comparison, &comparison->table->groups[i], metric);

		all = (Rate){all.part + rate.part, all.whole + rate.whole};
	}
	return rate_value(all);
}

static void
try_threshold(const CutoffSweep *sweep, const GroupAudit *audit)
{
	List *no_reference = reference_read(NULL, &sweep->request, NULL);
	ListCell *cell;

	foreach (cell, audit->tables)
	{
		MemoryContext caller = begin_scratch();
		Comparison comparison = comparison_begin(audit, lfirst(cell), 0, no_reference);
		CutoffEffect effect = {lfirst(cell), sweep->request.threshold,
		                       rate_of_everyone(&comparison, METRIC_SELECTION_RATE),
		                       rate_of_everyone(&comparison, METRIC_ACCURACY)};

		comparison_gaps(&comparison, sweep->measure, effect.gaps, &effect.note);
		if (sweep->is_backwards)
			add_note(&effect.note, BACKWARDS_NOTE);
		sweep->take(sweep->context, &effect);
		drop_scratch(caller);
	}
}

GroupAudit
sweep_cutoffs(const Source *source, CutoffSweep *sweep)
{
	GroupRequest *request = &sweep->request;
	Cells cells = cells_read(source, request);
	Classes classes = classes_find(&cells, request);

	if (!sweep->thresholds)
		choose_thresholds(&cells, sweep);

	double *cutoffs = WORK_ALLOC(double, sweep->steps);

	for (int i = 0; i < sweep->steps; i++)
	{
		request->threshold = sweep->thresholds[i];
		cutoffs[i] = group_threshold(request);
	}
	sweep->is_backwards = runs_backwards(&cells, &classes, request->confidence);
	cells_coarsen(&cells, cutoffs, sweep->steps);
	for (int i = 0; i < sweep->steps && cells.count > 0; i++)
	{
		MemoryContext caller = begin_scratch();

		work_progress("trying cutoffs", i, sweep->steps);
		request->threshold = sweep->thresholds[i];

		GroupAudit audit = group_audit_of(&cells, &classes, request);

		try_threshold(sweep, &audit);
		drop_scratch(caller);
	}
	work_free(cells.cells);
	return (GroupAudit){
	    .people = cells.people, .skipped = cells.skipped, .unlabelled = cells.unlabelled};
}
