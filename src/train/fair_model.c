#include "postgres.h"

#include "core/base/work.h"
#include "model/mixture_inputs.h"
#include "pg/hints.h"
#include "pg/json.h"
#include "train/evaluate.h"
#include "train/fair_model.h"

/* More decisions by lot than this are worth a NOTICE. */
#define MAX_UNMENTIONED_CONSTANT 0.01

/* Outcome 1 scores 0, and wins a tie. Outcome 2 scores what selecting the person saves. */
static Model *
linear_model(const FairMix *mix, int features, int cells)
{
	int parts = mix->count + (mix->constants[0] > 0) + (mix->constants[1] > 0);
	Model *model = model_new(MODEL_MIXTURE, parts, 2, features + cells, &(ModelDetails){});
	int part = 0;

	for (; part < mix->count; part++)
	{
		model->numbers[part] = mix->weights[part] * rules_share(mix);
		model->numbers[mixture_intercept_at(model, part, 1)] = -RULE_MARGIN;
		for (int cell = 0; cell < cells; cell++)
			model->numbers[mixture_coefficient_at(model, part, 1, features + cell)] =
			    -mix->rules[(size_t) part * cells + cell];
	}
	for (int outcome = 0; outcome < 2; outcome++)
		if (mix->constants[outcome] > 0)
		{
			model->numbers[part] = mix->constants[outcome];
			model->numbers[mixture_intercept_at(model, part++, outcome)] = 1;
		}
	return model_finish(model);
}

static void
add_certificate(JsonBuilder *json, const char *key, const Certificate *certificate, int people)
{
	json_open_object(json, key);
	json_add_integer(json, "rows", people);
	json_add_number(json, "accuracy", certificate->accuracy);
	json_add_number(json, "cost", certificate->cost);
	json_add_number(json, "selection_rate", certificate->selection_rate);
	json_add_number(json, "difference", certificate->worst[FORM_DIFFERENCE]);
	json_add_number(json, "ci_high", certificate->bounds[FORM_DIFFERENCE]);
	json_add_number(json, "ratio", certificate->worst[FORM_RATIO]);
	json_add_number(json, "ratio_ci_low", certificate->bounds[FORM_RATIO]);
	json_close_object(json);
}

static Jsonb *
describe(const FairFit *fit)
{
	const Remedy *remedy = &fit->remedy;
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	json_add_jsonb(&json, "options", fit->options);
	json_add_text(&json, "measure", measure_names[fit->measure]);
	describe_rows(&json, fit->table->counts.usable, fit->table->counts.skipped,
	              fit->table->people.count);
	json_add_number(&json, "accuracy_lost",
	                remedy->unconstrained.accuracy - remedy->certificate.accuracy);
	json_add_number(&json, "cost_added", remedy->certificate.cost - remedy->unconstrained.cost);
	json_add_number(&json, "constant_weight", 1 - rules_share(&remedy->mix));
	json_add_names(&json, "groups_left_out", fit->groups.left_out);
	add_certificate(&json, "holdout", &remedy->certificate, fit->task.people);
	add_certificate(&json, "unconstrained", &remedy->unconstrained, fit->task.people);
	json_close_object(&json);
	return json_finish(&json);
}

static void
notify(const FairFit *fit)
{
	const FairGroups *groups = &fit->groups;
	const Remedy *remedy = &fit->remedy;
	const char **names = WORK_ALLOC(const char *, list_length(groups->left_out) + 1);
	double selected = remedy->certificate.selection_rate;
	double constant = selected == 0 || selected == 1 ? 1 : 1 - rules_share(&remedy->mix);

	for (int i = 0; i < list_length(groups->left_out); i++)
		names[i] = list_nth(groups->left_out, i);
	if (groups->left_out)
		ereport(NOTICE, errmsg("the limit does not cover the groups under min_size: %s",
		                       quoted_names(names)));
	if (constant > MAX_UNMENTIONED_CONSTANT || (remedy->is_forced && fit->task.is_deterministic))
		ereport(NOTICE,
		        constant == 1 ? errmsg("the model is a constant: nothing better could be certified")
		        : fit->task.is_deterministic
		            ? errmsg("to keep the limit with one rule, the cutoff was moved until it "
		                     "selects %.0f%% of people",
		                     100 * selected)
		            : errmsg("to keep the limit, the model decides %.0f%% of cases by lot, "
		                     "whatever their features",
		                     100 * constant),
		        errdetail("The smallest group, %s, has %d rows.", quoted_name(groups->smallest),
		                  groups->smallest_rows),
		        errhint("Loosen the limit%s. If that group is small, add rows or raise min_size. "
		                "Otherwise the features say too little about the groups to close the gap.",
		                fit->task.is_deterministic ? ", or leave deterministic out" : ""));
}

Model *
fair_model(const FairFit *fit)
{
	int features = fit->table->people.features;
	bool has_trees = fit->remedy.mix.count > 0;
	Inputs inputs = {features, 0, has_trees ? fit->task.cells : 0, WORK_ALLOC(double, features)};
	ModelDetails details = table_details(fit->table);

	details.outcomes = fit->outcomes;
	details.training = describe(fit);
	notify(fit);
	return model_finish(
	    mixture_with_inputs(linear_model(&fit->remedy.mix, features, inputs.tree_outputs), &inputs,
	                        &fit->trees, false, &details));
}
