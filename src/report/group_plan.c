#include "postgres.h"

#include "core/base/work.h"
#include "groups/reference.h"
#include "report/group_plan.h"
#include "report/group_tables.h"
#include "train/plain_column.h"

/* Of the data: 6 RCNY 5-301 lets an auditor leave a smaller category out of the impact ratios. */
#define LL144_MAX_EXCLUDED_SHARE 0.02

static void
plan_measures(const Spec *spec, GroupPlan *plan)
{
	List *names = options_names(&spec->options, "measures");
	ListCell *cell;

	for (int measure = 0; measure < MEASURE_COUNT && names == NIL; measure++)
		plan->wanted[measure] =
		    (plan->request.label && !plan->is_ll144) || measure == MEASURE_DEMOGRAPHIC_PARITY;
	foreach (cell, names)
	{
		const char *name = lfirst(cell);
		Measure measure = measure_named(name, psprintf("%s.measures", spec->options.name));

		if (measure != MEASURE_DEMOGRAPHIC_PARITY && !plan->request.label)
			spec_reject(spec, "measures", psprintf("has \"%s\", which needs label", name));
		plan->wanted[measure] = true;
	}
}

static void
check_ll144(const Spec *spec, const GroupRequest *request)
{
	bool excludes = options_find(&spec->options, "min_size") != NULL;

	if (list_length(request->groups) != 2)
		spec_reject(spec, "groups",
		            "must name two columns for Local Law 144: sex, and race or ethnicity");
	if (request->period)
		spec_reject(spec, "preset",
		            "cannot be used with time, since the summary is of all the data");
	if (options_find(&spec->options, "reference"))
		spec_reject(spec, "reference",
		            "cannot be used for Local Law 144, which compares with the highest rate");
	if (excludes && request->min_size > LL144_MAX_EXCLUDED_SHARE)
		spec_reject(spec, "min_size", "must be a share of at most 0.02 for Local Law 144");
	if (excludes && options_text(&spec->options, "exclusion_reason", "")[0] == '\0')
		spec_reject(spec, "exclusion_reason",
		            "must give the auditor's reason for min_size, as Local Law 144 asks");
}

static bool
has_preset(const Options *options)
{
	options_choice(options, "preset", (const char *[]){"ll144", NULL});
	return options_find(options, "preset") != NULL;
}

static void
read_request(Spec *spec, GroupRequest *request)
{
	const Options *options = &spec->options;

	*request = spec_group_request(spec);
	request->within = spec_columns(spec, "within");
	request->prediction = spec_column(spec, "prediction", "prediction");
	spec_check_distinct(request->prediction, request->label);
	request->label_positive = spec_classes(spec, "label_positive");
	request->favorable = spec_classes(spec, "favorable");
	request->above_median = options_boolean(options, "above_median", false);
	request->multiclass = options_boolean(options, "multiclass", false);
	request->pools_strata = true;
	group_request_settle(request);
}

void *
plan_groups(Spec *spec)
{
	GroupPlan *plan = WORK_ALLOC(GroupPlan, 1);

	read_request(spec, &plan->request);
	plan->reference = reference_read(spec->source, &plan->request, spec_object(spec, "reference"));
	plan->allowed[FORM_RATIO] = (Range){spec_limit(spec, "min_ratio"), NAN};
	plan->allowed[FORM_DIFFERENCE] = (Range){NAN, spec_limit(spec, "max_difference")};
	plan->by_significance =
	    options_choice(&spec->options, "rule", (const char *[]){"interval", "significance", NULL});
	plan->is_ll144 = has_preset(spec->outer);
	plan->is_ll144 |= has_preset(&spec->options);
	if (plan->is_ll144)
		check_ll144(spec, &plan->request);
	plan_measures(spec, plan);
	plan->subgroups = spec_columns(spec, "subgroups");
	plan->score = spec_column(spec, "score", NULL);
	if (plan->score && plan->request.membership)
		spec_reject(spec, "score", "cannot be used with membership");
	if (plan->subgroups && plan->request.above_median &&
	    (plan->request.within || plan->request.period))
		spec_reject(spec, "subgroups",
		            "needs one cutoff, but above_median has one for each stratum or period");
	if (plan->score)
		plan->score = reading_numbers(spec->reading, plan->score, "a number");
	/* A wrong type must show now, and not first on the night of a failure. */
	for (int i = 0; i < list_length(plan->subgroups); i++)
		plain_column_new(spec->reading, list_nth(plan->subgroups, i));
	spec->reads_again |= plan->subgroups || plan->score;
	return plan;
}
