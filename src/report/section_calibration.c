/* The report's section on whether a score means the same in each group. */
#include "postgres.h"

#include "report/fields.h"
#include "report/review_findings.h"
#include "report/sections.h"
#include "review/score_bins.h"

/* The plan's own part: the bins that are asked for, and then those that the scores allow. */
static int *
bins_of(const ReviewPlan *plan)
{
	return plan->own;
}

static void
measure(const ReviewPlan *plan, const Analysis *analysis)
{
	*bins_of(plan) = measure_calibration(analysis, *bins_of(plan)).count;
}

static Parity
gap(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference, int which,
    double confidence)
{
	return calibration_gap(group->figures, reference->figures, *bins_of(plan), confidence,
	                       &(double){});
}

static Range
outcomes(const ReviewPlan *plan, const GroupCounts *group)
{
	double rate = rate_value(confusion_rate(group->by_class, METRIC_BASE_RATE));

	return (Range){floor(rate), ceil(rate)};
}

static void
add_direction(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference,
              Draft *draft)
{
	double signed_gap;

	calibration_gap(group->figures, reference->figures, *bins_of(plan), plan->request.confidence,
	                &signed_gap);
	json_add_number(&draft->detail, "difference", signed_gap);
	if (isnan(signed_gap))
		draft->note = "a group has scores that the reference group lacks";
}

static const ReviewKind kind = {
    1,        {{"calibration_difference", "max_difference", FORM_DIFFERENCE, 1}},
    measure,  gap,
    outcomes, add_direction};

static void *
plan_calibration(Spec *spec)
{
	ReviewPlan *plan = review_plan_begin(spec, &kind);
	const SourceColumn *score = spec_column(spec, "score", "score");

	plan->request.label = spec_column(spec, "label", "label");
	spec_check_distinct(score, plan->request.label);
	request_read_amounts(&plan->request, score);
	plan->own = WORK_ALLOC(int, 1);
	*bins_of(plan) =
	    (int) options_integer(&spec->options, "bins", DEFAULT_SCORE_BINS, 1, MAX_SCORE_BINS);
	return review_plan_end(spec, plan);
}

static void
describe_calibration(Writer *writer, const Finding *finding, const char *value)
{
	double signed_gap = field_number(finding->detail, "difference");

	write_text(writer, "At the same score, the rate of the true outcome differs by %s between ",
	           value);
	write_group(writer, field_get(finding->detail, "group"), false);
	write_text(writer, " and ");
	write_group(writer, field_get(finding->detail, "reference"), false);
	write_text(writer, ". On balance it is %s %s for the first.",
	           format_value(fabs(signed_gap), UNIT_POINTS), signed_gap < 0 ? "lower" : "higher");
}

static const MeasureInfo measures[] = {{"calibration_difference", UNIT_POINTS, CHART_NONE,
                                        "Calibration", "Does a score mean the same in each group?",
                                        describe_calibration},
                                       {NULL}};

static const char *const keys[] = {GROUP_KEYS, "score",      "label",          "positive",
                                   "bins",     "membership", "max_difference", NULL};

static const AuditedKey audited_keys[] = {{"score", "Calibration of"},
                                          {"label", "Calibrated against"},
                                          {"positive", "Positive true outcome"},
                                          {"bins", "Bins of scores"},
                                          REVIEW_AUDITED_KEYS("Calibration")};

const ReportSection group_calibration_section = {
    "group_calibration", keys,       audited_keys,         measures,
    plan_calibration,    review_run, review_report_nothing};
