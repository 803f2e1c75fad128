/* The report's section on envy: among everyone, and between groups. */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"
#include "envy/between_groups.h"
#include "envy/distribution.h"
#include "envy/period_rows.h"
#include "pg/eligible.h"
#include "pg/scratch.h"
#include "pg/text.h"
#include "report/envy_pairs.h"
#include "report/fields.h"
#include "report/sections.h"
#include "report/shortage.h"
#include "report/timeline.h"

#define DRAWS_NOTE                                                                                 \
	"these are single outcomes, and if they were drawn from lotteries, draws are not lotteries: "  \
	"they show envy that the lotteries may not have, so audit those"

#define ESTIMATE_NOTE                                                                              \
	"there are too many people to count exactly, so this is an estimate from a sample"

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
	plan->columns.eligible = spec_column(spec, "eligible", NULL);
	plan->columns.utility = eligible_utility_column(plan->columns.utility, plan->columns.eligible,
	                                                spec->reading->schema);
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
set_figures(Draft *draft, const Population *population, EnvyFigures figures, Range interval)
{
	draft->trials = figures.trials;
	draft->is_estimate = !figures.is_exact;
	draft->note = figures.is_exact ? NULL : ESTIMATE_NOTE;
	draft->note_if_failed = population->has_lotteries ? NULL : DRAWS_NOTE;
	draft->numbers.value = figures.rate;
	draft->numbers.interval = interval;
	json_add_boolean(&draft->detail, "exact", figures.is_exact);
	json_add_number(&draft->detail, "mean_envy", figures.mean);
}

static bool
reports_every_pair(const Population *population, const Reporter *reporter)
{
	return population->group_count <= MAX_FULLY_REPORTED_GROUPS || reporter->periods;
}

static void
report_everyone(const EnvyPlan *plan, Population *population, Reporter *reporter)
{
	double tolerance = plan->columns.tolerance;
	EnvyTotals totals =
	    population->samples ? (EnvyTotals){} : population_totals(population, tolerance);
	EnvyFigures figures =
	    population->samples
	        ? estimate_envy(&population->sampled, &population->sampled, tolerance, sampled_pairs(1))
	        : envy_figures(&totals);
	int bin_count = plan->bins;
	const EnvyBin *bins = bin_count > 0 ? envy_histogram(population, &bin_count) : NULL;
	Draft draft = begin_everyone(plan, reporter);
	JsonBuilder *detail = &draft.detail;

	set_figures(&draft, population, figures,
	            binomial_interval(figures.rate, figures.trials, reporter->settings.confidence));
	if (!reports_every_pair(population, reporter))
		add_note(&draft.note, psprintf("of the pairs among %s groups, only the worst are listed",
		                               format_count(population->group_count)));
	if (population->barred > 0)
		add_note(&draft.note, psprintf("%s can get an outcome for which they are not eligible",
		                               format_amount(population->barred, "person", "people")));
	json_add_number(detail, "tolerance", tolerance);
	json_add_number(detail, "pairs", (double) envy_pair_count(population->people));
	json_add_number(detail, "envious_pairs",
	                figures.is_exact ? (double) totals.envious_pairs : NAN);
	json_add_number(detail, "max_envy", figures.max);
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

	set_figures(&draft, population, envy->figures, envy->rate_interval);
	draft.fewest = (double) Min(envy->envier->people, envy->envied->people);
	if (envy->pairs > 0 && group_is_known(envy->envier->values, list_length(columns)) &&
	    group_is_known(envy->envied->values, list_length(columns)))
		draft.numbers.allowed.high = plan->max_group_rate;
	json_add_jsonb(&draft.subject, "envier", group_subject(envy->envier->values, columns));
	json_add_jsonb(&draft.subject, "envied", group_subject(envy->envied->values, columns));
	json_add_number(&draft.detail, "tolerance", plan->columns.tolerance);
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
	if (population->people < 2)
		return "it takes two people to envy";
	if (!population->could_envy)
		return "nobody's best and worst outcomes differ by more than the tolerance, so no envy "
		       "could exceed it";
	if (is_suspiciously_uniform(reporter, "", 0, population_minority(population),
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
	if (!plan->columns.groups)
		return;

	const GroupEnvySums *totals = envy_between_groups(population, plan->columns.tolerance);
	const bool *is_chosen =
	    reports_every_pair(population, reporter)
	        ? NULL
	        : choose_pairs(population, totals, list_length(plan->columns.groups));
	int groups = population->group_count;

	for (int i = 0; i < groups * groups; i++)
		if (!is_chosen || is_chosen[i])
		{
			GroupEnvy envy =
			    group_envy_of(totals, i / groups, i % groups, reporter->settings.confidence);

			report_pair(plan, population, &envy, reporter);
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
