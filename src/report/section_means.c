/* The report's section on means: of prices, pay or scores. */
#include "postgres.h"

#include <float.h>

#include "report/fields.h"
#include "report/review_findings.h"
#include "report/sections.h"
#include "review/means.h"

enum
{
	GAP_DIFFERENCE,
	GAP_RATIO,
	GAP_STANDARDIZED
};

static void
measure(const ReviewPlan *plan, const Analysis *analysis)
{
	measure_means(analysis, NULL);
}

static Parity
gap(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference, int which,
    double confidence)
{
	return which == GAP_STANDARDIZED
	           ? mean_standardized(group->figures, reference->figures, confidence)
	           : mean_parity(group->figures, reference->figures, plan->kind->gaps[which].form,
	                         confidence);
}

static Range
outcomes(const ReviewPlan *plan, const GroupCounts *group)
{
	return ((const Mean *) group->figures)->amounts;
}

static void
add_means(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference,
          Draft *draft)
{
	if (isnan(draft->numbers.value) && !isnan(draft->numbers.allowed.low))
		draft->note = "a ratio needs two means above 0";
	json_add_number(&draft->detail, "mean", ((const Mean *) group->figures)->value);
	json_add_number(&draft->detail, "reference_mean", ((const Mean *) reference->figures)->value);
}

static const ReviewKind kind = {
    3,
    {[GAP_DIFFERENCE] = {"mean_difference", "max_difference", FORM_DIFFERENCE, DBL_MAX},
     [GAP_RATIO] = {"mean_ratio", "min_ratio", FORM_RATIO, 1},
     [GAP_STANDARDIZED] = {"standardized_difference", "max_standardized_difference",
                           FORM_DIFFERENCE, DBL_MAX}},
    measure,
    gap,
    outcomes,
    add_means};

static void *
plan_means(Spec *spec)
{
	ReviewPlan *plan = review_plan_begin(spec, &kind);

	request_read_amounts(&plan->request, spec_column(spec, "value", "value"));
	return review_plan_end(spec, plan);
}

static void
describe_means(Writer *writer, const Finding *finding, const char *value)
{
	write_text(writer, "The mean is %s for ",
	           format_value(field_number(finding->detail, "mean"), UNIT_PLAIN));
	write_group(writer, field_get(finding->detail, "group"), false);
	write_text(writer, " and %s for ",
	           format_value(field_number(finding->detail, "reference_mean"), UNIT_PLAIN));
	write_group(writer, field_get(finding->detail, "reference"), false);
	write_text(writer, ", a %s of %s%s.", finding->measure.unit == UNIT_RATIO ? "ratio" : "gap",
	           value,
	           strcmp(finding->measure.name, kind.gaps[GAP_STANDARDIZED].measure) == 0
	               ? " standard deviations"
	               : "");
}

#define QUESTION "Do the groups get the same amounts?"

static const MeasureInfo measures[] = {
    {"mean_difference", UNIT_PLAIN, CHART_NONE, "Gap in means", QUESTION, describe_means},
    {"mean_ratio", UNIT_RATIO, CHART_NONE, "Ratio of means", QUESTION, describe_means},
    {"standardized_difference", UNIT_PLAIN, CHART_NONE, "Standardized gap in means", QUESTION,
     describe_means},
    {NULL}};

static const char *const keys[] = {
    GROUP_KEYS, "value", "membership", "max_difference", "min_ratio", "max_standardized_difference",
    NULL};

static const AuditedKey audited_keys[] = {
    {"value", "Means of"},
    {"min_ratio", "Lowest ratio allowed", true},
    {"max_standardized_difference", "Widest standardized gap allowed", true},
    REVIEW_AUDITED_KEYS("Means")};

const ReportSection group_means_section = {
    "group_means", keys, audited_keys, measures, plan_means, review_run, review_report_nothing};
