/* An audit from its arguments to its rows. */
#include "postgres.h"

#include <math.h>

#include "utils/float.h"

#include "base/work.h"
#include "pg/arguments.h"
#include "pg/json.h"
#include "pg/rescan.h"
#include "risk/discrimination.h"
#include "risk/tally.h"
#include "risk/trials.h"

/* The rows about one attribute, or about all of them together. */
typedef struct Section
{
	List *names;
	Jsonb *domains;
	int effect; /* which of a group's effects; -1 if there can be none */
} Section;

static Section
make_section(const Attribute *attributes, int count, int effect)
{
	Section section = {.effect = effect};
	JsonBuilder json = {0};

	json_open_object(&json, NULL);
	for (const Attribute *attribute = attributes; attribute < attributes + count; attribute++)
	{
		section.names = lappend(section.names, pstrdup(attribute->column->name));
		json_open_array(&json, attribute->column->name);
		for (int i = 0; i < attribute->values->count; i++)
			json_add_text(&json, NULL, attribute->texts[i]);
		json_close_array(&json);
	}
	json_close_object(&json);
	section.domains = json_finish(&json);
	return section;
}

static AuditRow *
make_row(const Section *section, const Tally *tally, const TallyGroup *group, List *by,
         double confidence)
{
	Effect effect = section->effect >= 0 ? group->effects[section->effect] : (Effect){0};
	double people = group->people > 0 ? (double) group->people : NAN;
	AuditRow *row = WORK_ALLOC(AuditRow, 1);

	work_check_interrupts();
	row->attributes = section->names;
	row->is_everyone = group == tally->everyone;
	row->subject = json_subject(row->is_everyone ? NIL : by, group->values);
	row->people = group->people;
	/* Rounding in the sum must not lift the mean above its worst case. */
	row->risk = fmin(effect.chance, (double) effect.affected) / people;
	row->interval = kl_interval(row->risk, people, confidence);
	row->affected = effect.affected;
	row->worst_case_risk = (double) effect.affected / people;
	row->worst_interval = clopper_pearson_interval((double) effect.affected, people, confidence);
	row->gained = tally->has_positive ? (double) effect.gained / people : NAN;
	row->lost = tally->has_positive ? (double) effect.lost / people : NAN;
	row->risk_gap = NAN;
	row->domains = section->domains;
	return row;
}

static bool
has_null(const TallyGroup *group, int by_count)
{
	for (int i = 0; i < by_count; i++)
		if (!group->values[i])
			return true;
	return false;
}

static void
add_section(Audit *audit, Section section, const Tally *tally, List *by, double confidence)
{
	AuditRow *everyone = make_row(&section, tally, tally->everyone, by, confidence);
	Range risks = {INFINITY, -INFINITY};
	int compared = 0;
	ListCell *cell;

	audit->rows = lappend(audit->rows, everyone);
	foreach (cell, tally->groups)
	{
		AuditRow *row = make_row(&section, tally, lfirst(cell), by, confidence);

		audit->rows = lappend(audit->rows, row);
		if (has_null(lfirst(cell), list_length(by)))
			continue;
		risks = (Range){fmin(risks.low, row->risk), fmax(risks.high, row->risk)};
		compared++;
	}
	if (compared > 1)
		everyone->risk_gap = risks.high - risks.low;
}

static void
check_probability(double probability)
{
	if (!(probability > 0 && probability <= 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("probability must be above 0 and at most 1, but is %s",
		               float8out_internal(probability)),
		        errhint("It is the chance that each attribute changes."));
}

AuditPlan *
audit_plan(const Source *source, const AuditArguments *arguments)
{
	AuditPlan *plan = WORK_ALLOC(AuditPlan, 1);

	check_confidence(arguments->confidence);
	plan->arguments = *arguments;
	plan->sensitive = source_columns(source, arguments->sensitive, "sensitive");
	plan->by = source_columns(source, arguments->by, "by");
	plan->model = trials_model(source, arguments->model, plan->sensitive);
	plan->columns = list_concat(list_concat_copy(plan->sensitive, plan->model->columns), plan->by);
	check_probability(arguments->probability);
	return plan;
}

Audit
audit_run(Source *source, const AuditPlan *plan)
{
	const AuditArguments *arguments = &plan->arguments;
	double confidence = arguments->confidence;
	List *by = plan->by;

	source_keep(source, plan->columns, RESCANS_INDEPENDENT);

	Grid *grid = grid_observe(source, plan->model, plan->sensitive, arguments->domains);
	Tally tally = tally_empty(grid);
	Audit audit = {.people = grid->rows};

	if (grid->rows >= arguments->min_people)
	{
		grid_lay_out(grid);
		tally = tally_run(grid, by, arguments->positive, arguments->probability);
		if (arguments->min_people == 0)
			trials_check_answered(grid, tally.skipped);
		audit = (Audit){.people = tally.everyone->people, .skipped = tally.skipped};
	}

	for (int i = 0; i < grid->attribute_count; i++)
		add_section(&audit, make_section(&grid->attributes[i], 1, grid->attributes[i].axis), &tally,
		            by, confidence);
	if (grid->attribute_count > 1)
		add_section(&audit, make_section(grid->attributes, grid->attribute_count, grid->axis_count),
		            &tally, by, confidence);
	return audit;
}
