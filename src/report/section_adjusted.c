/* The report's section on the gaps that remain once controls are allowed for. */
#include "postgres.h"

#include <float.h>

#include "report/fields.h"
#include "report/review_findings.h"
#include "report/sections.h"
#include "review/adjusted.h"

typedef struct AdjustedPlan
{
	Controls *controls;
	bool is_linear;
} AdjustedPlan;

static void
measure(const ReviewPlan *plan, const Analysis *analysis)
{
	const AdjustedPlan *own = plan->own;

	measure_adjusted(analysis, own->controls, own->is_linear);
}

static Parity
gap(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference, int which,
    double confidence)
{
	const AdjustedGroup *adjusted = group->figures;

	return adjusted->is_adjusted
	           ? adjusted_parity(&adjusted->gap, adjusted->gap.difference, confidence)
	           : NO_PARITY;
}

static Range
outcomes(const ReviewPlan *plan, const GroupCounts *group)
{
	return ((const AdjustedGroup *) group->figures)->raw.amounts;
}

static void
add_explanation(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference,
                Draft *draft)
{
	const Controls *controls = ((const AdjustedPlan *) plan->own)->controls;
	const AdjustedGroup *adjusted = group->figures;

	draft->note = adjusted->note;
	if (adjusted->gap.is_vacuous && !draft->shortage)
		draft->shortage = adjusted->note;
	json_add_number(&draft->detail, "raw_difference", adjusted->raw_difference);
	if (!adjusted->is_adjusted)
		return;
	json_add_number(&draft->detail, "difference", adjusted->gap.difference.value);
	json_add_number(&draft->detail, "odds_ratio", exp(adjusted->gap.log_odds.value));
	json_add_jsonb(&draft->detail, "explained", explained_json(controls, adjusted));
}

static const ReviewKind kind = {
    1,        {{"adjusted_difference", "max_difference", FORM_DIFFERENCE, DBL_MAX}},
    measure,  gap,
    outcomes, add_explanation};

static void *
plan_adjusted(Spec *spec)
{
	ReviewPlan *plan = review_plan_begin(spec, &kind);
	AdjustedPlan *own = plan->own = WORK_ALLOC(AdjustedPlan, 1);
	List *controls = spec_columns(spec, "controls");

	if (controls == NIL)
		spec_reject(spec, "controls", "must name one or more columns");
	own->controls = controls_begin(&plan->request, spec_column(spec, "outcome", "outcome"),
	                               controls, spec_columns(spec, "categorical"));
	own->is_linear = options_boolean(&spec->options, "linear", false);
	return review_plan_end(spec, plan);
}

static void
describe_adjusted(Writer *writer, const Finding *finding, const char *value)
{
	double raw = field_number(finding->detail, "raw_difference");
	const JsonbValue *explained = field_get(finding->detail, "explained");
	const char *most = NULL;

	write_text(writer, "With the controls held equal, the outcome is %s %s for ", value,
	           field_number(finding->detail, "difference") < 0 ? "lower" : "higher");
	write_group(writer, field_get(finding->detail, "group"), false);
	write_text(writer, " than for ");
	write_group(writer, field_get(finding->detail, "reference"), false);
	write_text(writer, ". Without them it is %s %s.", format_value(fabs(raw), UNIT_PLAIN),
	           raw < 0 ? "lower" : "higher");
	for (Members control = field_members(explained); field_next(&control);)
		if (field_number(explained, control.key) * raw >
		    (most ? field_number(explained, most) * raw : 0))
			most = control.key;
	if (!most)
		return;
	write_text(writer, " The control that explains most is ");
	write_name(writer, most);
	write_text(writer, ", with %s.", format_value(fabs(field_number(explained, most)), UNIT_PLAIN));
}

static const MeasureInfo measures[] = {
    {"adjusted_difference", UNIT_PLAIN, CHART_NONE, "Adjusted gap",
     "Does a gap remain among people who are alike in the controls?", describe_adjusted},
    {NULL}};

static const char *const keys[] = {GROUP_KEYS,    "outcome",        "controls",
                                   "categorical", "linear",         "positive",
                                   "threshold",   "max_difference", NULL};

static const AuditedKey audited_keys[] = {{"outcome", "Adjusted outcome"},
                                          {"controls", "Controls"},
                                          {"categorical", "Controls that are codes"},
                                          {"linear", "Linear model"},
                                          {"positive", "Positive outcome"},
                                          {"threshold", "Outcome is positive from"},
                                          REVIEW_AUDITED_KEYS("Adjusted gaps")};

const ReportSection adjusted_gaps_section = {
    "adjusted_gaps", keys,       audited_keys,         measures,
    plan_adjusted,   review_run, review_report_nothing};
