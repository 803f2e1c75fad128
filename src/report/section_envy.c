/* The report's section on envy: among everyone, and between groups. */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"
#include "envy/between_groups.h"
#include "envy/distribution.h"
#include "report/fields.h"
#include "report/sections.h"

typedef struct EnvyPlan
{
	EnvyColumns columns;
	double tolerance;
	int bins;
	double max_rate;
	double max_group_rate;
} EnvyPlan;

static void *
plan_envy(Spec *spec)
{
	EnvyPlan *plan = WORK_ALLOC(EnvyPlan, 1);

	plan->columns.reading = spec->reading;
	plan->columns.utility = spec_column(spec, "utility", "utility");
	plan->columns.allocation = spec_column(spec, "allocation", "allocation");
	plan->columns.groups = spec_columns(spec, "groups");
	plan->tolerance = options_number(&spec->options, "tolerance", 0, 0, DBL_MAX);
	plan->bins = (int) options_integer(&spec->options, "bins", DEFAULT_ENVY_BINS, 0, MAX_ENVY_BINS);
	plan->max_rate = spec_limit(spec, "max_rate");
	plan->max_group_rate = spec_limit(spec, "max_group_rate");
	if (!isnan(plan->max_group_rate) && plan->columns.groups == NIL)
		spec_reject(spec, "max_group_rate", "needs groups");
	return plan;
}

static void
report_everyone(const EnvyPlan *plan, Population *population, Reporter *reporter)
{
	EnvyTotals totals = population_totals(population, plan->tolerance);
	int bin_count = plan->bins;
	const EnvyBin *bins = bin_count > 0 ? envy_histogram(population, &bin_count) : NULL;
	Draft draft = draft_begin(reporter, "envy_rate", population->people);
	JsonBuilder *detail = &draft.detail;

	draft.is_headline = true;
	draft.lacks_data = population->people < 2;
	draft.numbers.value = envy_rate(&totals);
	draft.numbers.interval = envy_rate_interval(&totals, reporter->settings.confidence);
	draft.numbers.allowed.high = plan->max_rate;
	json_add_number(detail, "tolerance", plan->tolerance);
	json_add_number(detail, "pairs", (double) envy_pair_count(totals.people));
	json_add_number(detail, "envious_pairs", (double) totals.envious_pairs);
	json_add_number(detail, "mean_envy", envy_mean(&totals));
	json_add_number(detail, "max_envy", draft.lacks_data ? NAN : totals.max_envy);
	json_add_text(detail, "allocation_kind", population->has_lotteries ? "lotteries" : "outcomes");
	json_open_array(detail, "distribution");
	for (int i = 0; i < bin_count; i++)
	{
		json_open_object(detail, NULL);
		json_add_number(detail, "low", bins[i].low);
		json_add_number(detail, "high", bins[i].high);
		json_add_integer(detail, "pairs", bins[i].pairs);
		json_close_object(detail);
	}
	json_close_array(detail);
	draft_end(reporter, &draft);
}

static void
report_pair(const EnvyPlan *plan, const GroupEnvy *envy, Reporter *reporter)
{
	List *columns = plan->columns.groups;
	Draft draft = draft_begin(reporter, "group_envy_rate", envy->envier->people);

	draft.numbers.value = envy->rate;
	draft.numbers.interval = envy->rate_interval;
	if (envy->pairs > 0 && group_is_known(envy->envier->values, list_length(columns)) &&
	    group_is_known(envy->envied->values, list_length(columns)))
		draft.numbers.allowed.high = plan->max_group_rate;
	json_add_jsonb(&draft.subject, "envier", group_subject(envy->envier->values, columns));
	json_add_jsonb(&draft.subject, "envied", group_subject(envy->envied->values, columns));
	json_add_number(&draft.detail, "tolerance", plan->tolerance);
	json_add_number(&draft.detail, "mean_envy", envy->mean);
	json_add_number(&draft.detail, "net_envy", envy->net);
	json_add_number(&draft.detail, "net_ci_low", envy->net_interval.low);
	json_add_number(&draft.detail, "net_ci_high", envy->net_interval.high);
	draft_end(reporter, &draft);
}

static void
run_envy(const void *planned, Source *source, Reporter *reporter)
{
	const EnvyPlan *plan = planned;
	Population *population = population_read(source, &plan->columns);

	reporter_count(reporter, population->people, population->skipped);
	report_everyone(plan, population, reporter);
	if (plan->columns.groups)
	{
		int groups;
		const GroupEnvy *table = envy_between_groups(population, plan->tolerance,
		                                             reporter->settings.confidence, &groups);

		for (int i = 0; i < groups * groups; i++)
			report_pair(plan, &table[i], reporter);
	}
	population_end(population);
}

static void
describe_envy(Writer *writer, const Finding *finding, const char *value)
{
	double tolerance = field_number(finding->detail, "tolerance");

	write_text(writer, "In %s of pairs of people, the first would rather have what the second gets",
	           value);
	if (tolerance > 0)
		write_text(writer, ", by more than %s", format_limit(tolerance, UNIT_PLAIN));
	write_text(writer, ".");
}

static const MeasureInfo measures[] = {
    {"envy_rate", UNIT_SHARE, CHART_HISTOGRAM, "Envy", "Do people prefer what others get?",
     describe_envy},
    {"group_envy_rate", UNIT_SHARE, CHART_HEAT_MAP, "Envy between groups",
     "Does one group prefer what another gets?", describe_envy, .is_per_group = true},
    {NULL}};

static const char *const keys[] = {"utility",  "allocation",     "tolerance",   "groups", "bins",
                                   "max_rate", "max_group_rate", SETTINGS_KEYS, NULL};

const ReportSection envy_section = {"envy", keys, measures, plan_envy, run_envy};
