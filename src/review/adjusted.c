#include "postgres.h"

#include "pg/hints.h"
#include "pg/json.h"
#include "pg/scratch.h"
#include "pg/text.h"
#include "review/adjusted.h"

/* Of the largest coefficient: a control with less has no part in telling the outcome. */
#define DECIDING_SHARE 0.1

typedef struct TableFit
{
	const GroupTable *table;
	const GroupCounts *reference;
	Glm *glm;     /* NULL if there is nothing to compare */
	double scale; /* of a linear outcome, whose origin is the reference's mean */
} TableFit;

/* A group's `figures`, while it is being fitted. */
typedef struct FittedGroup
{
	AdjustedGroup adjusted;
	TableFit *fit; /* NULL if it is left out */
	int number;    /* among the regression's groups */
} FittedGroup;

static double *
cell_outcomes(const Counting *counting)
{
	double *outcomes = WORK_ALLOC(double, counting->cells->count);

	for (size_t i = 0; i < counting->cells->count; i++)
		outcomes[i] =
		    metric_part(METRIC_SELECTION_RATE) >>
		        counted_cell(counting, &counting->cells->cells[i], METRIC_SELECTION_RATE) &
		    1;
	return outcomes;
}

static const char *
why_not_fitted(const Mean *raw, bool is_logistic, const char *whose)
{
	if (isnan(raw->value))
		return psprintf("%s group has no weight", whose);
	return is_logistic && raw->amounts.low == raw->amounts.high
	           ? psprintf("everyone in %s group has the same outcome, so its odds are not finite",
	                      whose)
	           : NULL;
}

static TableFit *
begin_table(const Analysis *analysis, const GroupTable *table, GlmShape shape)
{
	TableFit *fit = WORK_ALLOC(TableFit, 1);
	FittedGroup *groups = WORK_ALLOC(FittedGroup, table->group_count);

	*fit = (TableFit){table, analysis_reference(analysis, table)};

	Mean reference = fit->reference ? *(Mean *) fit->reference->figures : (Mean){};
	Range amounts = reference.amounts;

	for (int i = 0; i < table->group_count; i++)
	{
		AdjustedGroup *adjusted = &groups[i].adjusted;

		*adjusted = (AdjustedGroup){
		    *(Mean *) table->groups[i].figures, .raw_difference = NAN,
		    .note = analysis_left_out(analysis, table, &table->groups[i], fit->reference)};
		table->groups[i].figures = &groups[i];
		if (adjusted->note)
			continue;
		adjusted->reference = fit->reference;
		adjusted->raw_difference = adjusted->raw.value - reference.value;
		adjusted->note = why_not_fitted(&reference, shape.is_logistic, "the reference");
		if (!adjusted->note)
			adjusted->note = why_not_fitted(&adjusted->raw, shape.is_logistic, "this");
		if (adjusted->note)
			continue;
		groups[i].fit = fit;
		groups[i].number = shape.groups++;
		amounts = (Range){fmin(amounts.low, adjusted->raw.amounts.low),
		                  fmax(amounts.high, adjusted->raw.amounts.high)};
	}
	if (shape.numbers + shape.indicators + shape.groups > MAX_GLM_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("the groups and the controls' categories are more than %d together",
		               MAX_GLM_COLUMNS),
		        errhint("Band the groups, or raise min_size."));
	fit->scale = amounts.high > amounts.low ? amounts.high - amounts.low : 1;
	fit->glm = shape.groups > 1 ? glm_new(shape) : NULL;
	return fit;
}

static void
run_pass(const Analysis *analysis, const Controls *controls, const double *of_cell)
{
	GroupRows *rows = analysis->audit.rows;
	double *numbers = WORK_ALLOC(double, controls->shape.numbers + GLM_LANES);
	GlmRow filled = {.columns = WORK_ALLOC(int, controls->count + 1)};
	ListCell *cell;

	for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);)
	{
		double outcome = of_cell ? of_cell[row.cell] : row.values[0];

		controls_fill(controls, row.values, numbers, &filled);
		filled.count++;
		filled.weighted = row.weighted;
		filled.person = row.person;
		foreach (cell, analysis->audit.countings)
		{
			const Counting *counting = lfirst(cell);
			const FittedGroup *group =
			    counting->group_of[counting->cells->cells[row.cell].combination]->figures;
			Glm *glm = group->fit ? group->fit->glm : NULL;

			if (!glm || !glm_wants_rows(glm) || row.weighted.weight == 0)
				continue;
			filled.outcome =
			    glm->shape.is_logistic
			        ? outcome
			        : (outcome -
			           ((const AdjustedGroup *) group->fit->reference->figures)->raw.value) /
			              group->fit->scale;
			filled.columns[filled.count - 1] = glm_group_column(glm, group->number);
			glm_add(glm, &filled);
		}
	}
}

/* Returns whether any regression wants another. */
static bool
end_pass(List *fits)
{
	bool wants_rows = false;
	ListCell *cell;

	foreach (cell, fits)
	{
		Glm *glm = ((TableFit *) lfirst(cell))->glm;

		if (glm && glm_wants_rows(glm))
			glm_end_pass(glm);
		wants_rows |= glm && glm_wants_rows(glm);
	}
	return wants_rows;
}

/* Of the controls in whose columns the vector is above `least`. NULL if there are under `fewest`.
 */
static const char *
controls_in(const Controls *controls, const double *vector, double least, int fewest)
{
	const char **names = WORK_ALLOC(const char *, controls->count + 1);
	int count = 0;

	for (int i = 0; i < controls->shape.numbers + controls->shape.indicators; i++)
	{
		const char *name = control_name(controls, controls->control_of[i]);

		if (fabs(vector[i]) > least && (count == 0 || names[count - 1] != name))
			names[count++] = name;
	}
	return count >= fewest ? quoted_names(names) : NULL;
}

static const char *
describe_separation(const Controls *controls, const Glm *glm)
{
	double largest = 0;

	for (int i = 0; i < glm_group_column(glm, 0); i++)
		largest = fmax(largest, fabs(glm->step[i]));

	const char *names = controls_in(controls, glm->step, DECIDING_SHARE * largest, 1);

	return psprintf("the outcome follows exactly from %s, alone or with the group",
	                names ? names : "the controls");
}

static void
adjust_group(const Controls *controls, const TableFit *fit, const Aliases *aliases,
             FittedGroup *group)
{
	const Glm *glm = fit->glm;
	const FittedGroup *reference = fit->reference->figures;
	const double *alias = alias_of_gap(glm, aliases, group->number, reference->number);
	AdjustedGroup *adjusted = &group->adjusted;
	double people = INFINITY;

	if (alias && controls_in(controls, alias, ALIAS_INVOLVED, 1))
		adjusted->note = psprintf("the group cannot be told apart from %s",
		                          controls_in(controls, alias, ALIAS_INVOLVED, 1));
	else if (alias || gap_is_unbounded(glm, group->number, reference->number))
		adjusted->note = describe_separation(controls, glm);
	if (adjusted->note)
		return;
	for (int side = 0; side < 2; side++)
	{
		const Mean *raw = side ? &adjusted->raw : &reference->adjusted.raw;

		/* Decisions say as much as the rarer of the two allows. */
		people =
		    fmin(people,
		         raw->people * (controls->has_amounts ? 1 : 2 * fmin(raw->value, 1 - raw->value)));
	}
	adjusted->is_adjusted = true;
	adjusted->gap = adjusted_gap(glm, aliases, group->number, reference->number, people);
	adjusted->explained = WORK_ALLOC(double, controls->count);
	explain_gap(glm, group->number, reference->number,
	            adjusted->raw_difference / fit->scale - adjusted->gap.difference.value,
	            controls->control_of, controls->count, adjusted->explained);
	adjusted->gap.difference.value *= fit->scale;
	adjusted->gap.difference.error *= fit->scale;
	for (int i = 0; i < controls->count; i++)
		adjusted->explained[i] *= fit->scale;
}

static void
finish_table(const Controls *controls, const TableFit *fit)
{
	const Glm *glm = fit->glm;
	Aliases aliases = glm && glm->phase == GLM_DONE ? glm_aliases(glm) : (Aliases){};
	const char *repeated = NULL;

	for (int i = 0; i < aliases.count && !repeated; i++)
		repeated =
		    controls_in(controls, aliases.vectors + (size_t) i * glm->size, ALIAS_INVOLVED, 2);
	for (int i = 0; i < fit->table->group_count; i++)
	{
		FittedGroup *group = fit->table->groups[i].figures;
		AdjustedGroup *adjusted = &group->adjusted;

		if (!group->fit || &fit->table->groups[i] == fit->reference)
			continue;
		if (glm && glm->phase == GLM_DONE)
			adjust_group(controls, fit, &aliases, group);
		else if (glm)
			adjusted->note = describe_separation(controls, glm);
		if (adjusted->is_adjusted && isnan(adjusted->gap.widening))
			add_note(&adjusted->note, "too few people for an interval");
		if (adjusted->gap.is_vacuous)
			add_note(&adjusted->note,
			         "the controls give the outcome exactly, so no gap could remain");
		if (adjusted->is_adjusted && repeated)
			add_note(
			    &adjusted->note,
			    psprintf("%s repeat each other, so only what they explain together is determined",
			             repeated));
	}
}

void
measure_adjusted(const Analysis *analysis, Controls *controls, bool is_linear)
{
	const double *of_cell =
	    controls->outcome ? NULL : cell_outcomes(linitial(analysis->audit.countings));
	List *fits = NIL;
	ListCell *cell;

	controls_finish(controls);
	controls->shape.is_logistic = !is_linear && !controls->has_amounts;
	measure_means(analysis, of_cell);
	foreach (cell, analysis->audit.tables)
		fits = lappend(fits, begin_table(analysis, lfirst(cell), controls->shape));
	do
	{
		MemoryContext caller = begin_scratch();

		work_progress("fitting a regression", 0, 1);
		run_pass(analysis, controls, of_cell);
		drop_scratch(caller);
	} while (end_pass(fits));
	foreach (cell, fits)
		finish_table(controls, lfirst(cell));
}

Jsonb *
explained_json(const Controls *controls, const AdjustedGroup *group)
{
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	for (int i = 0; i < controls->count; i++)
		json_add_number(&json, control_name(controls, i), group->explained[i]);
	json_close_object(&json);
	return json_finish(&json);
}
