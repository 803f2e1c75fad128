/* The report's section on envy: among everyone, and between groups. */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"
#include "envy/between_groups.h"
#include "envy/distribution.h"
#include "pg/eligible.h"
#include "pg/scratch.h"
#include "report/fields.h"
#include "report/sections.h"
#include "report/shortage.h"
#include "report/timeline.h"

#define DRAWS_NOTE                                                                                 \
	"these are single outcomes, and if they were drawn from lotteries, draws are not lotteries: "  \
	"they show envy that the lotteries may not have, so audit those"

typedef struct EnvyPlan
{
	EnvyColumns columns;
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
	spec_check_distinct(plan->columns.utility, plan->columns.allocation);
	plan->columns.utility = eligible_utility_column(
	    plan->columns.utility, spec_column(spec, "eligible", NULL), spec->reading->schema);
	plan->columns.tolerance = options_number(&spec->options, "tolerance", 0, 0, DBL_MAX);
	plan->bins = (int) options_integer(&spec->options, "bins", DEFAULT_ENVY_BINS, 0, MAX_ENVY_BINS);
	plan->max_rate = spec_limit(spec, "max_rate");
	plan->max_group_rate = spec_limit(spec, "max_group_rate");
	if (!isnan(plan->max_group_rate) && plan->columns.groups == NIL)
		spec_reject(spec, "max_group_rate", "needs groups");
	return plan;
}

static Draft
begin_everyone(const EnvyPlan *plan, const Reporter *reporter)
{
	Draft draft = draft_begin(reporter, "envy_rate", reporter->people);

	draft.is_headline = true;
	draft.numbers.allowed.high = plan->max_rate;
	return draft;
}

static void
report_no_envy(const void *plan, Reporter *reporter)
{
	Draft draft = begin_everyone(plan, reporter);

	draft_end(reporter, &draft);
}

static void
report_everyone(const EnvyPlan *plan, Population *population, Reporter *reporter)
{
	EnvyTotals totals = population_totals(population, plan->columns.tolerance);
	int bin_count = plan->bins;
	const EnvyBin *bins = bin_count > 0 ? envy_histogram(population, &bin_count) : NULL;
	Draft draft = begin_everyone(plan, reporter);
	JsonBuilder *detail = &draft.detail;

	draft.trials = envy_trials(population->people);
	draft.note_if_failed = population->has_lotteries ? NULL : DRAWS_NOTE;
	draft.numbers.value = envy_rate(&totals);
	draft.numbers.interval = envy_rate_interval(&totals, reporter->settings.confidence);
	json_add_number(detail, "tolerance", plan->columns.tolerance);
	json_add_number(detail, "pairs", (double) envy_pair_count(totals.people));
	json_add_number(detail, "envious_pairs", (double) totals.envious_pairs);
	json_add_number(detail, "mean_envy", envy_mean(&totals));
	json_add_number(detail, "max_envy", population->people < 2 ? NAN : totals.max_envy);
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
report_pair(const EnvyPlan *plan, const Population *population, const GroupEnvy *envy,
            Reporter *reporter)
{
	List *columns = plan->columns.groups;
	Draft draft = draft_begin(reporter, "group_envy_rate", envy->envier->people);

	draft.trials = envy->trials;
	draft.fewest = (double) Min(envy->envier->people, envy->envied->people);
	draft.note_if_failed = population->has_lotteries ? NULL : DRAWS_NOTE;
	draft.numbers.value = envy->rate;
	draft.numbers.interval = envy->rate_interval;
	if (envy->pairs > 0 && group_is_known(envy->envier->values, list_length(columns)) &&
	    group_is_known(envy->envied->values, list_length(columns)))
		draft.numbers.allowed.high = plan->max_group_rate;
	json_add_jsonb(&draft.subject, "envier", group_subject(envy->envier->values, columns));
	json_add_jsonb(&draft.subject, "envied", group_subject(envy->envied->values, columns));
	json_add_number(&draft.detail, "tolerance", plan->columns.tolerance);
	json_add_number(&draft.detail, "mean_envy", envy->mean);
	json_add_number(&draft.detail, "net_envy", envy->net);
	json_add_number(&draft.detail, "net_ci_low", envy->net_interval.low);
	json_add_number(&draft.detail, "net_ci_high", envy->net_interval.high);
	draft_end(reporter, &draft);
}

static const char *
find_group_shortage(const EnvyPlan *plan, const Population *population, const Reporter *reporter)
{
	int width = list_length(plan->columns.groups);
	Lost everyone = {(double) population->skipped,
	                 (double) (population->people + population->skipped)};
	Lost unknown = {0, (double) population->people};

	for (const EnvyGroup *group = population->groups;
	     group < population->groups + population->group_count; group++)
	{
		Lost lost = {(double) group->skipped, (double) (group->people + group->skipped)};

		if (!group_is_known(group->values, width))
			unknown.lost += (double) group->people;
		else if (group_is_lost(reporter, lost, lost.of, everyone))
			return describe_loss(group_name(group->values, width), lost, "rows");
	}
	return isnan(plan->max_group_rate) ? NULL
	                                   : too_many_unknown(reporter, plan->columns.groups, unknown);
}

static const char *
find_shortage(const EnvyPlan *plan, const Population *population, Reporter *reporter)
{
	int64 commonest = 0;

	if (population->people < 2)
		return "it takes two people to envy";
	if (!population->could_envy)
		return "nobody's best and worst outcomes differ by more than the tolerance, so no envy "
		       "could exceed it";
	for (int i = 0; i < population->table->count; i++)
		commonest = Max(commonest, lottery_table_entry(population->table, i)->holders);
	if (is_suspiciously_uniform(reporter, "", 0, (double) (population->people - commonest),
	                            (double) population->people))
		return "everyone gets the same, so nobody could envy";
	return plan->columns.groups ? find_group_shortage(plan, population, reporter) : NULL;
}

static void
report_population(const EnvyPlan *plan, Population *population, Reporter *reporter)
{
	if (reporter_count(reporter, population->people, population->skipped))
		reporter->shortage = find_shortage(plan, population, reporter);
	report_everyone(plan, population, reporter);
	if (plan->columns.groups)
	{
		int groups;
		const GroupEnvy *table = envy_between_groups(population, plan->columns.tolerance,
		                                             reporter->settings.confidence, &groups);

		for (int i = 0; i < groups * groups; i++)
			report_pair(plan, population, &table[i], reporter);
	}
}

/* False after the last. */
static bool
report_next_period(const EnvyPlan *plan, PeriodRows *rows, Reporter *reporter)
{
	MemoryContext caller = begin_scratch();
	Timestamp start;
	Population *population = population_of_next_period(rows, &start);

	if (population && timeline_enter(reporter, start, population->people + population->skipped))
		report_population(plan, population, reporter);
	if (population)
		population_end(population);
	drop_scratch(caller);
	return population != NULL;
}

static void
run_envy(const void *planned, Source *source, Reporter *reporter)
{
	const EnvyPlan *plan = planned;

	if (reporter->periods)
	{
		PeriodRows rows = period_rows_read(source, &plan->columns, reporter->periods->start);

		timeline_begin(reporter, rows.count, rows.untimed);
		while (report_next_period(plan, &rows, reporter))
			work_check_interrupts();
		period_rows_end(&rows);
		return;
	}

	Population *population = population_read(source, &plan->columns);

	timeline_begin(reporter, population->people + population->skipped, 0);
	report_population(plan, population, reporter);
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

static const char *const keys[] = {"utility",     "allocation", "eligible", "tolerance",
                                   "groups",      "bins",       "max_rate", "max_group_rate",
                                   SETTINGS_KEYS, NULL};

static const AuditedKey audited_keys[] = {
    {"eligible", "Eligibility from"},
    {"tolerance", "Envy counts above"},
    {"groups", "Envy between", true},
    {"max_rate", "Most envy allowed", true},
    {"max_group_rate", "Most envy allowed between groups", true},
    {NULL}};

const ReportSection envy_section = {"envy",    keys,     audited_keys,  measures,
                                    plan_envy, run_envy, report_no_envy};
