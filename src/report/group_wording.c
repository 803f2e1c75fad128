#include "postgres.h"

#include <math.h>

#include "core/groups/rate_gaps.h"
#include "report/fields.h"
#include "report/group_wording.h"

#define MAX_LISTED_ATTRIBUTES 10
#define MAX_LISTED_GROUPS 3
#define EXCLUSION_LABEL "Reason for leaving groups out"

static void describe_gap(Writer *writer, const Finding *finding, const char *value);

/* clang-format off */
#define GAP(name, title, question) \
	{name "_ratio", UNIT_RATIO, CHART_NONE, title, question, describe_gap}, \
	{name "_difference", UNIT_POINTS, CHART_NONE, title, question, describe_gap}
#define RATE(name, unit, title) {name, unit, CHART_RATES, title, .is_per_group = true}
/* clang-format on */

const MeasureInfo group_measures[] = {
    GAP("demographic_parity", "Demographic parity", "Are the groups selected equally often?"),
    GAP("equal_opportunity", "Equal opportunity", "Are real positives found equally often?"),
    GAP("predictive_equality", "Predictive equality", "Are false alarms equally common?"),
    GAP("equalized_odds", "Equalized odds", "Are both kinds of error equally common?"),
    GAP("predictive_parity", "Predictive parity",
        "Is a positive prediction right equally often in each group?"),
    GAP("accuracy_parity", "Accuracy parity", "Is the decision right equally often in each group?"),
    RATE("selection_rate", UNIT_SHARE, "Selection rate"),
    RATE("impact_ratio", UNIT_RATIO, "Impact ratio"),
    RATE("tpr", UNIT_SHARE, "True positive rate"),
    RATE("fpr", UNIT_SHARE, "False positive rate"),
    RATE("precision", UNIT_SHARE, "Precision"),
    RATE("accuracy", UNIT_SHARE, "Accuracy"),
    {"worst_subgroup", UNIT_SHARE, CHART_SUBGROUPS, "Worst subgroup", .is_per_group = true},
    {"cutoffs", UNIT_RATIO, CHART_CUTOFFS, "Other cutoffs", .is_per_group = true},
    {NULL}};

/* NULL for a name that is not a rate's. */
static const char *
rate_title(const char *name)
{
	for (const MeasureInfo *measure = group_measures; measure->name; measure++)
		if (measure->chart == CHART_RATES && strcmp(name, measure->name) == 0)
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

/* The extremes can be small groups, so the larger ones that fail are named too. */
static void
write_other_failures(Writer *writer, const Finding *finding)
{
	const JsonbValue *groups = field_get(finding->detail, "groups");
	int listed = 0;

	for (int i = 0; i < field_length(groups) && listed < MAX_LISTED_GROUPS; i++)
	{
		const JsonbValue *entry = field_element(groups, i);
		const char *name = field_text(field_get(entry, "group"));

		if (status_from_name(field_text(field_get(entry, "status"))) != STATUS_FAIL ||
		    !(field_number(entry, "people") >= MIN_SHOWN_PEOPLE) ||
		    strcmp(name, field_text(field_get(finding->detail, "lowest"))) == 0 ||
		    strcmp(name, field_text(field_get(finding->detail, "highest"))) == 0)
			continue;
		if (listed++ == 0)
		{
			write_text(writer, " Also too far from ");
			write_group(writer, field_get(finding->detail, "benchmark"), false);
		}
		write_text(writer, listed == 1 ? ": " : ", ");
		write_group(writer, field_get(entry, "group"), false);
		write_text(writer, " at %s", format_value(field_number(entry, "rate"), UNIT_SHARE));
	}
	write_text(writer, "%s", listed > 0 ? "." : "");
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
		write_text(writer, "The %c%s is ", pg_ascii_tolower(rate[0]), rate + 1);
		write_gap_end(writer, finding, "lowest");
		write_text(writer, " and ");
		write_gap_end(writer, finding, "highest");
		write_text(writer, ", ");
	}
	write_text(writer, "a %s of %s.", is_ratio ? "ratio" : "gap", value);
	write_other_failures(writer, finding);
}

const AuditedKey group_audited_keys[] = {{"prediction", "Decision"},
                                         {"label", "True outcome"},
                                         {"positive", "Positive decision", true},
                                         {"label_positive", "Positive true outcome"},
                                         {"favorable", "Favourable outcome", true},
                                         {"threshold", "Cutoff", true},
                                         {"above_median", "Cutoff at the median", true},
                                         {"weight", "Weights", true},
                                         {"count", "People in a row"},
                                         {"person", "Rows of one person share"},
                                         {"within", "Compared within"},
                                         {"membership", "Groups are inferred"},
                                         {"reference", "Benchmark", true},
                                         {"min_size", "Smallest group", true},
                                         {"exclusion_reason", EXCLUSION_LABEL, true},
                                         {"rule", "Rule", true},
                                         {"preset", "Form", true},
                                         {"groups", "Groups", true},
                                         {"measures", "Measures", true},
                                         {"min_ratio", "Lowest ratio allowed", true},
                                         {"max_difference", "Widest gap allowed", true},
                                         {NULL}};

static bool
has_score(const JsonbValue *audited)
{
	return field_get(audited, "threshold") || field_is_true(audited, "above_median");
}

static void
write_cutoff(Writer *writer, const JsonbValue *audited, const JsonbValue *detail)
{
	double threshold = field_number(audited, "threshold");
	double lowest_high = field_number(detail, "cutoff");

	if (field_is_true(audited, "above_median"))
	{
		write_fact(writer, "Cutoff");
		write_text(writer, "A score is high if it is above the median");
		if (field_get(audited, "within"))
			write_text(writer, " of its stratum");
		else if (!isnan(lowest_high))
			write_text(writer, ": from %s", format_limit(lowest_high, UNIT_PLAIN));
	}
	else if (!isnan(threshold))
	{
		write_fact(writer, "Cutoff");
		write_text(writer, "A score is high from %s", format_limit(threshold, UNIT_PLAIN));
	}
}

static void
write_favorable(Writer *writer, const JsonbValue *audited, const Finding *finding)
{
	const JsonbValue *favorable = field_get(audited, "favorable");
	const JsonbValue *stated =
	    favorable || has_score(audited) ? favorable : field_get(audited, "positive");
	const char *word =
	    field_text(field_length(favorable) > 0 ? field_element(favorable, 0) : favorable);
	bool is_low =
	    strcmp(class_name_of(word).folded, "low") == 0 || class_name_of(word).truth == false;

	write_fact(writer, "Favourable outcome");
	if (field_get(finding->subject, "class"))
		write_text(writer, "Each class is audited in turn");
	else if (!stated)
		write_text(writer, "Not stated. The rates count %s as selected.",
		           has_score(audited) ? "a high score" : "a yes");
	else if (has_score(audited))
		write_text(writer, "A %s score", is_low ? "low" : "high");
	else
	{
		write_text(writer, "The decision is ");
		write_names(writer, stated, " or ");
		if (field_length(stated) == 0)
			write_name(writer, field_text(stated));
	}
}

/* Error rates keep to the positive class, which need not be the favourable one. */
static void
write_positive(Writer *writer, List *headlines)
{
	ListCell *cell;

	foreach (cell, headlines)
	{
		const JsonbValue *detail = ((Finding *) lfirst(cell))->detail;
		const JsonbValue *audited = field_get(detail, "audited");

		if (!audited || !field_get(detail, "class") || !field_get(detail, "metric") ||
		    strcmp(field_text(field_get(detail, "metric")), "selection_rate") == 0)
			continue;
		write_fact(writer, "Positive in error rates");
		if (has_score(audited))
			write_text(writer, "A high score");
		else
			write_value(writer, field_get(detail, "class"));
		return;
	}
}

/* One finding for each set of attributes: the first measure's, over all strata and one class. */
static List *
one_for_each_attribute(List *headlines)
{
	const Finding *first = linitial(headlines);
	List *chosen = NIL;
	ListCell *cell;

	foreach (cell, headlines)
	{
		const Finding *finding = lfirst(cell);

		if (finding->measure.order == first->measure.order &&
		    list_length(chosen) < MAX_LISTED_ATTRIBUTES &&
		    !field_get(finding->subject, "stratum") &&
		    strcmp(field_text(field_get(finding->subject, "class")),
		           field_text(field_get(first->subject, "class"))) == 0)
			chosen = lappend(chosen, (void *) finding);
	}
	return chosen;
}

static void
write_benchmarks(Writer *writer, const JsonbValue *audited, List *findings)
{
	const JsonbValue *reference = field_get(audited, "reference");
	int listed = 0;
	ListCell *cell;

	write_fact(writer, "Benchmark");
	if (reference)
	{
		write_value(writer, reference);
		write_text(writer, ", as chosen.");
		for (int i = 0; i < list_length(findings); i++)
			if (field_get(((Finding *) list_nth(findings, i))->detail, "benchmark") &&
			    !field_is_true(((Finding *) list_nth(findings, i))->detail, "is_reference"))
				listed++;
		write_text(writer, "%s",
		           listed > 0 ? " For other attributes, the best-treated group." : "");
		return;
	}
	if (field_get(audited, "period"))
	{
		write_text(writer, "The best-treated group, over the periods.");
		return;
	}
	if (field_get(audited, "preset"))
		write_text(writer, "The group with the highest rate");
	else
		write_text(writer, "The best-treated group, if possible of at least %d people",
		           MIN_GROUP_PEOPLE);
	foreach (cell, findings)
	{
		const JsonbValue *benchmark = field_get(((Finding *) lfirst(cell))->detail, "benchmark");

		if (!benchmark)
			continue;
		write_text(writer, listed++ == 0 ? ": " : "; ");
		write_group(writer, benchmark, false);
	}
	write_text(writer, ".");
}

static int64
count_in(const Finding *finding, const char *key)
{
	return (int64) fmin(fmax(field_number(finding->detail, key), 0), 1e18);
}

static void
write_left_out(Writer *writer, const JsonbValue *audited, const Finding *finding)
{
	double min_size = field_number(audited, "min_size");
	int64 unknown = count_in(finding, "unknown_people");
	int64 excluded = count_in(finding, "excluded_groups");
	int64 small = count_in(finding, "small_groups");

	write_text(writer, "By ");
	write_names(writer, field_get(finding->subject, "attributes"), " and ");
	write_text(writer, ": %s unknown",
	           unknown > 0 ? format_amount(unknown, "person", "people") : "nobody");
	if (excluded > 0 && min_size > 0)
		write_text(writer, ", and %s of under %s", format_amount(excluded, "group", "groups"),
		           min_size < 1 ? psprintf("%s of people", format_limit(min_size, UNIT_SHARE))
		                        : psprintf("%s people", format_limit(min_size, UNIT_PLAIN)));
	write_text(writer, ". ");
	if (small > 0 && !field_get(audited, "period"))
		write_text(writer, "%s of under %d people %s only if clearly worse off. ",
		           format_amount(small, "group", "groups"), MIN_GROUP_PEOPLE,
		           small == 1 ? "counts" : "count");
}

void
describe_group_setup(Writer *writer, List *headlines)
{
	List *findings = one_for_each_attribute(headlines);
	const Finding *first = findings ? linitial(findings) : NULL;
	const JsonbValue *audited = first ? field_get(first->detail, "audited") : NULL;
	ListCell *cell;

	if (!audited)
		return;
	write_favorable(writer, audited, first);
	write_positive(writer, headlines);
	write_cutoff(writer, audited, first->detail);
	write_fact(writer, "Weights");
	if (field_get(audited, "weight"))
		write_value(writer, field_get(audited, "weight"));
	else
		write_text(writer, "None");
	write_benchmarks(writer, audited, findings);
	if (pg_strcasecmp(field_text(field_get(audited, "rule")), "significance") == 0)
	{
		write_fact(writer, "Rule");
		write_text(writer, "A group fails if it is outside the limit and significantly worse off "
		                   "than the benchmark.");
	}
	if (!field_get(first->detail, "unknown_people"))
		return;
	write_fact(writer, "Left out of comparisons");
	foreach (cell, findings)
		write_left_out(writer, audited, lfirst(cell));
	if (field_get(audited, "exclusion_reason"))
	{
		write_fact(writer, EXCLUSION_LABEL);
		write_value(writer, field_get(audited, "exclusion_reason"));
	}
}
