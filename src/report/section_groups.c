/* The report's section on group fairness: the gaps, and the rates behind them. */
#include "postgres.h"

#include <float.h>

#include "utils/memutils.h"

#include "core/base/work.h"
#include "groups/compare.h"
#include "groups/reference.h"
#include "pg/hints.h"
#include "report/fields.h"
#include "report/sections.h"

typedef struct GroupPlan
{
	GroupRequest request;
	List *reference;
	bool wanted[MEASURE_COUNT];
	double min_ratio;
	double max_difference;
} GroupPlan;

/* The rates behind the measures. */
static const Metric reported_metrics[] = {
    METRIC_SELECTION_RATE, METRIC_IMPACT_RATIO, METRIC_TPR, METRIC_FPR,
    METRIC_PRECISION,      METRIC_ACCURACY};

static void
plan_measures(const Spec *spec, GroupPlan *plan)
{
	List *names = options_names(&spec->options, "measures");
	ListCell *cell;

	for (int measure = 0; measure < MEASURE_COUNT && names == NIL; measure++)
		plan->wanted[measure] = plan->request.label || measure == MEASURE_DEMOGRAPHIC_PARITY;
	foreach (cell, names)
	{
		const char *name = lfirst(cell);
		int measure = 0;

		while (measure < MEASURE_COUNT && pg_strcasecmp(name, measure_names[measure]) != 0)
			measure++;
		if (measure == MEASURE_COUNT)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("unknown value \"%s\" in %s.measures", name, spec->options.name),
			        errhint_known_names(name, measure_names));
		if (measure != MEASURE_DEMOGRAPHIC_PARITY && !plan->request.label)
			spec_reject(spec, "measures", psprintf("has \"%s\", which needs label", name));
		plan->wanted[measure] = true;
	}
}

static void *
plan_groups(Spec *spec)
{
	const Options *options = &spec->options;
	GroupPlan *plan = WORK_ALLOC(GroupPlan, 1);
	GroupRequest *request = &plan->request;

	request->groups = spec_columns(spec, "groups");
	if (request->groups == NIL)
		spec_reject(spec, "groups", "must name one or more columns");
	request->within = spec_columns(spec, "within");
	request->prediction = spec_column(spec, "prediction", "prediction");
	request->label = spec_column(spec, "label", NULL);
	request->weight = spec_column(spec, "weight", NULL);
	request->positive = spec_class(spec, "positive");
	request->threshold = options_number(options, "threshold", NAN, -DBL_MAX, DBL_MAX);
	request->above_median = options_boolean(options, "above_median", false);
	request->multiclass = options_boolean(options, "multiclass", false);
	request->min_size = options_integer(options, "min_size", 1, 1, INT64CONST(1) << 53);
	request->confidence = spec->settings.confidence;
	request->reading = spec->reading;
	/* A night on which nobody is selected is a finding to keep, and not an error. */
	request->allows_one_class = true;
	group_request_settle(request);
	plan->reference = reference_read(spec->source, request, spec_object(spec, "reference"));
	plan->min_ratio = spec_limit(spec, "min_ratio");
	plan->max_difference = spec_limit(spec, "max_difference");
	plan_measures(spec, plan);
	return plan;
}

static void
add_scope(Draft *draft, const Comparison *comparison)
{
	const GroupAudit *audit = comparison->audit;
	const char *class_name = list_nth(audit->classes, comparison->class_index);

	if (audit->request->within)
		json_add_jsonb(&draft->subject, "stratum", comparison->table->stratum);
	json_add_text(audit->is_multiclass ? &draft->subject : &draft->detail, "class", class_name);
}

/* Rows without a label count towards some findings, and are skipped by the others. */
static bool
count_rows(Reporter *reporter, const GroupAudit *audit, Metric metric)
{
	int64 unusable = metric_needs_label(metric) ? audit->unlabelled : 0;

	return reporter_count(reporter, audit->people - unusable, audit->skipped + unusable);
}

static Draft
begin_gap(const GroupPlan *plan, const Reporter *reporter, Measure measure, bool as_ratio,
          int64 people)
{
	Draft draft = draft_begin(reporter, NULL, people);

	draft.measure = psprintf("%s_%s", measure_names[measure], as_ratio ? "ratio" : "difference");
	draft.is_headline = true;
	draft.numbers.allowed =
	    as_ratio ? (Range){plan->min_ratio, NAN} : (Range){NAN, plan->max_difference};
	return draft;
}

/* Names the two groups behind a gap: for equalized odds, those of its worse half. */
static void
add_extremes(Draft *draft, const Comparison *comparison, Measure measure, bool as_ratio)
{
	const char *note;

	if (measure == MEASURE_EQUALIZED_ODDS)
	{
		Gap half = comparison_gap(comparison, MEASURE_EQUAL_OPPORTUNITY, &note);
		bool is_worse = (as_ratio ? half.ratio : half.difference) == draft->numbers.value;

		measure = is_worse ? MEASURE_EQUAL_OPPORTUNITY : MEASURE_PREDICTIVE_EQUALITY;
	}

	Gap gap = comparison_gap(comparison, measure, &note);

	json_add_text(&draft->detail, "metric", metric_name(measured_metrics[measure]));
	json_add_jsonb(&draft->detail, "lowest", comparison->table->groups[gap.lowest].subject);
	json_add_jsonb(&draft->detail, "highest", comparison->table->groups[gap.highest].subject);
	json_add_number(&draft->detail, "lowest_rate", gap.lowest_rate);
	json_add_number(&draft->detail, "highest_rate", gap.highest_rate);
}

static void
report_gap(const GroupPlan *plan, const Comparison *comparison, Measure measure, bool as_ratio,
           bool lacks_data, Reporter *reporter)
{
	const GroupTable *table = comparison->table;
	int64 people = 0;

	for (int i = 0; i < table->group_count; i++)
		people += group_people(&table->groups[i], measured_metrics[measure]);
	count_rows(reporter, comparison->audit, measured_metrics[measure]);

	Draft draft = begin_gap(plan, reporter, measure, as_ratio, people);
	Gap gap = comparison_gap(comparison, measure, &draft.note);

	draft.lacks_data = lacks_data;
	draft.numbers.value = as_ratio ? gap.ratio : gap.difference;
	draft.numbers.interval = as_ratio ? gap.ratio_interval : gap.difference_interval;
	draft_add_attributes(&draft, table->attribute_names);
	add_scope(&draft, comparison);
	json_add_integer(&draft.detail, "all_people", comparison->audit->people);
	json_add_number(&draft.detail, as_ratio ? "difference" : "ratio",
	                as_ratio ? gap.difference : gap.ratio);
	if (gap.lowest != NO_GROUP)
		add_extremes(&draft, comparison, measure, as_ratio);
	draft_end(reporter, &draft);
}

static void
report_rate(const Comparison *comparison, int position, Metric metric, Reporter *reporter)
{
	count_rows(reporter, comparison->audit, metric);

	const GroupCounts *group = &comparison->table->groups[position];
	Draft draft = draft_begin(reporter, metric_name(metric), group_people(group, metric));
	GroupEstimate estimate = comparison_estimate(comparison, position, metric);

	draft.numbers.value = estimate.value;
	draft.numbers.interval = estimate.interval;
	draft.note = estimate.note;
	json_add_jsonb(&draft.subject, "group", group->subject);
	add_scope(&draft, comparison);
	if (estimate.reference)
	{
		json_add_jsonb(&draft.detail, "reference", estimate.reference->subject);
		json_add_number(&draft.detail, "difference", estimate.difference);
		json_add_number(&draft.detail, "ratio", estimate.ratio);
		json_add_number(&draft.detail, "p_value", estimate.p_value);
	}
	draft_end(reporter, &draft);
}

/* Ratios, unless only differences have a limit. */
static bool
reports_form(const GroupPlan *plan, bool as_ratio)
{
	return as_ratio ? !isnan(plan->min_ratio) || isnan(plan->max_difference)
	                : !isnan(plan->max_difference);
}

static void
report_comparison(const GroupPlan *plan, const Comparison *comparison, bool lacks_data,
                  Reporter *reporter)
{
	for (int measure = 0; measure < MEASURE_COUNT; measure++)
		for (int as_ratio = true; as_ratio >= false; as_ratio--)
			if (plan->wanted[measure] && reports_form(plan, as_ratio))
				report_gap(plan, comparison, measure, as_ratio, lacks_data, reporter);
	for (int i = 0; i < comparison->table->group_count; i++)
		for (size_t m = 0; m < lengthof(reported_metrics); m++)
			if ((int) reported_metrics[m] < audit_metric_count(comparison->audit))
				report_rate(comparison, i, reported_metrics[m], reporter);
}

/*
 * Whether any stratum of the attributes that start at `first` has two groups and selects someone.
 * One thin stratum is only inconclusive, but a column of NULLs or of refusals is a broken pipeline.
 */
static bool
can_compare(const GroupAudit *audit, int first)
{
	List *attributes = ((GroupTable *) list_nth(audit->tables, first))->attributes;
	ListCell *cell;

	for_each_from (cell, audit->tables, first)
	{
		const GroupTable *table = lfirst(cell);
		int compared = 0;
		bool selects = audit->is_multiclass;

		work_check_interrupts();
		if (table->attributes != attributes)
			break;
		for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
		     group++)
		{
			Rate selection = confusion_rate(group->by_class, METRIC_SELECTION_RATE);

			if (group_is_compared(audit, group, METRIC_SELECTION_RATE) &&
			    rate_is_defined(selection))
			{
				compared++;
				selects |= selection.part > 0;
			}
		}
		if (compared > 1 && selects)
			return true;
	}
	return false;
}

static void
report_no_rows(const GroupPlan *plan, Reporter *reporter)
{
	int measure = 0;
	ListCell *cell;

	while (!plan->wanted[measure])
		measure++;
	foreach (cell, plan->request.groups)
	{
		Draft draft = begin_gap(plan, reporter, measure, reports_form(plan, true), 0);

		draft_add_attributes(&draft, list_make1((char *) ((SourceColumn *) lfirst(cell))->name));
		draft_end(reporter, &draft);
	}
}

static void
run_groups(const void *planned, Source *source, Reporter *reporter)
{
	const GroupPlan *plan = planned;
	GroupAudit audit = group_audit(source, &plan->request);
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree comparison", ALLOCSET_DEFAULT_SIZES);
	List *attributes = NIL;
	bool lacks_data = false;
	bool has_enough = count_rows(reporter, &audit, METRIC_SELECTION_RATE);
	List *reference = reference_match(plan->reference, &audit, has_enough);
	ListCell *cell;

	if (audit.people == 0)
		report_no_rows(plan, reporter);

	MemoryContext caller = MemoryContextSwitchTo(scratch);

	foreach (cell, audit.tables)
	{
		const GroupTable *table = lfirst(cell);

		if (table->attributes != attributes)
			lacks_data = !can_compare(&audit, foreach_current_index(cell));
		attributes = table->attributes;
		for (int class_index = 0; class_index < list_length(audit.classes); class_index++)
		{
			Comparison comparison = comparison_begin(&audit, table, class_index, reference);

			report_comparison(plan, &comparison, lacks_data, reporter);
			MemoryContextReset(scratch);
		}
	}
	MemoryContextSwitchTo(caller);
}

static void describe_gap(Writer *writer, const Finding *finding, const char *value);

/* clang-format off */
#define GAP(name, title, question) \
	{name "_ratio", UNIT_RATIO, CHART_NONE, title, question, describe_gap}, \
	{name "_difference", UNIT_POINTS, CHART_NONE, title, question, describe_gap}
#define RATE(name, unit, title) {name, unit, CHART_RATES, title, .is_per_group = true}
/* clang-format on */

static const MeasureInfo measures[] = {
    GAP("demographic_parity", "Demographic parity", "Are the groups selected equally often?"),
    GAP("equal_opportunity", "Equal opportunity", "Are real positives found equally often?"),
    GAP("predictive_equality", "Predictive equality", "Are false alarms equally common?"),
    GAP("equalized_odds", "Equalized odds", "Are both kinds of error equally common?"),
    GAP("predictive_parity", "Predictive parity",
        "Is a selection right equally often in each group?"),
    GAP("accuracy_parity", "Accuracy parity", "Is the decision right equally often in each group?"),
    RATE("selection_rate", UNIT_SHARE, "Selection rate"),
    RATE("impact_ratio", UNIT_RATIO, "Impact ratio"),
    RATE("tpr", UNIT_SHARE, "True positive rate"),
    RATE("fpr", UNIT_SHARE, "False positive rate"),
    RATE("precision", UNIT_SHARE, "Precision"),
    RATE("accuracy", UNIT_SHARE, "Accuracy"),
    {NULL}};

/* NULL for a name that is not a rate's. */
static const char *
rate_title(const char *name)
{
	for (const MeasureInfo *measure = measures; measure->name; measure++)
		if (measure->is_per_group && strcmp(name, measure->name) == 0)
			return measure->title;
	return NULL;
}

static void
write_gap_end(Writer *writer, const Finding *finding, const char *end)
{
	const JsonbValue *group = field_get(finding->detail, end);

	write_text(writer, "%s for ",
	           format_value(field_number(finding->detail, psprintf("%s_rate", end)), UNIT_SHARE));
	write_group(writer, group, false);
}

static void
describe_gap(Writer *writer, const Finding *finding, const char *value)
{
	bool is_ratio = finding->measure.unit == UNIT_RATIO;
	const char *rate = rate_title(field_text(field_get(finding->detail, "metric")));

	if (!rate || !field_get(finding->detail, "lowest") || !field_get(finding->detail, "highest"))
		write_text(writer, "The lowest and the highest group have ");
	else
	{
		write_text(writer, "The %c%s runs from ", pg_ascii_tolower(rate[0]), rate + 1);
		write_gap_end(writer, finding, "lowest");
		write_text(writer, " to ");
		write_gap_end(writer, finding, "highest");
		write_text(writer, ", ");
	}
	write_text(writer, "a %s of %s.", is_ratio ? "ratio" : "gap", value);
}

static const char *const keys[] = {"groups",    "prediction",     "label",       "positive",
                                   "threshold", "above_median",   "multiclass",  "weight",
                                   "within",    "reference",      "min_size",    "measures",
                                   "min_ratio", "max_difference", SETTINGS_KEYS, NULL};

const ReportSection group_fairness_section = {"group_fairness", keys, measures, plan_groups,
                                              run_groups};
