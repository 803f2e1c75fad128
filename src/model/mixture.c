/* ef_mixture: linear classifiers with weights. A person gets the choice of one, drawn by weight. */
#include "postgres.h"

#include "core/base/limits.h"
#include "core/base/random.h"
#include "model/mixture_inputs.h"
#include "model/numbers.h"
#include "model/text.h"

static size_t
number_count(const Model *model)
{
	return mixture_coefficient_at(model, 0, 0, model->features);
}

static void
finish(Model *model)
{
	if (model->version == MIXTURE_VERSION)
		mixture_check_inputs(model);
	finish_shares(model->numbers + mixture_weight_at(model, 0), model->parts,
	              "the components' weights");
}

static void
read_component(Model *model, int component, const Document *object)
{
	Document *coefficients = document_require(object, "coefficients");
	List *rows = document_elements(coefficients, DOCUMENT_ARRAY);

	model->numbers[component] = document_number(document_require(object, "weight"));
	read_numbers(document_require(object, "intercepts"), model->outcomes, "outcome",
	             model->numbers + mixture_intercept_at(model, component, 0), 1);
	check_length(coefficients, list_length(rows), model->outcomes, "outcome");
	for (int outcome = 0; outcome < model->outcomes; outcome++)
		read_numbers(list_nth(rows, outcome), model->features, "feature",
		             model->numbers + mixture_coefficient_at(model, component, outcome, 0),
		             mixture_columns(model));
}

static Model *
read_mixture(const Document *root, const ModelDetails *details)
{
	List *parts = model_read_parts(root, "components",
	                               (const char *[]){"weight", "intercepts", "coefficients", NULL});
	int outcomes = document_count_numbers(document_require(linitial(parts), "intercepts"));
	List *rows =
	    document_elements(document_require(linitial(parts), "coefficients"), DOCUMENT_ARRAY);
	bool has_inputs = document_number(document_require(root, "version")) == MIXTURE_VERSION;
	Model *model =
	    model_new(MODEL_MIXTURE, list_length(parts), outcomes,
	              document_count_numbers(linitial(rows)), has_inputs ? &(ModelDetails){} : details);

	for (int i = 0; i < model->parts; i++)
		read_component(model, i, list_nth(parts, i));
	if (has_inputs)
		return mixture_read_inputs(model, root, details);
	document_check_keys(root, (const char *[]){"version", "components", DETAIL_KEYS, NULL});
	return model;
}

static void
write_component(StringInfo text, const Model *model, int component)
{
	write_number(text, "{\"weight\": ", model->numbers[mixture_weight_at(model, component)]);
	write_numbers(text, ", \"intercepts\": ", model->outcomes,
	              model->numbers + mixture_intercept_at(model, component, 0), 1);
	for (int outcome = 0; outcome < model->outcomes; outcome++)
		write_numbers(text, outcome == 0 ? ", \"coefficients\": [" : ", ",
		              mixture_input_count(model),
		              model->numbers + mixture_coefficient_at(model, component, outcome, 0),
		              mixture_columns(model));
	appendStringInfoString(text, "]}");
}

static void
write_mixture(StringInfo text, const Model *model)
{
	model_write_parts(text, model, write_component);
	if (model->version == MIXTURE_VERSION)
		mixture_write_inputs(text, model);
}

static void
mixture_lottery(const Model *model, const double *inputs, const bool *eligible, double *lottery)
{
	const double *weights = model->numbers + mixture_weight_at(model, 0);
	int choices[MAX_MEMBERS];
	double total = 0;

	mixture_choose(model, inputs, eligible, 0, model->parts, choices);
	for (int i = 0; i < model->parts; i++)
	{
		lottery[checked_choice(choices[i])] += weights[i];
		total += weights[i];
	}

	/* So that a certain outcome has probability 1, not 1.0000000000000002. */
	if (total != 1)
		for (int outcome = 0; outcome < model->outcomes; outcome++)
			lottery[outcome] /= total;
}

/*
 * Each outcome arrives after an exponential time at the rate of its probability, and the first one
 * wins. The times come from the key and the outcome alone. So under two lotteries a key's winners
 * differ with a chance of at most twice their total variation distance.
 */
static int
race(const double *lottery, int outcomes, double draw)
{
	uint64 seed = (uint64) (draw * 0x1p53);
	double earliest = INFINITY;
	int winner = 0;

	for (int outcome = 0; outcome < outcomes; outcome++)
	{
		if (lottery[outcome] == 1)
			return outcome;
		if (lottery[outcome] == 0)
			continue;

		double unit = hash_to_unit(hash_mix(seed + (outcome + 1) * RANDOM_STRIDE));
		double time = -log(1 - unit) / lottery[outcome];

		winner = time < earliest ? outcome : winner;
		earliest = time < earliest ? time : earliest;
	}
	return winner;
}

static int
mixture_draw(const Model *model, const double *inputs, const bool *eligible, double draw)
{
	double lottery[MAX_OUTCOMES];
	int outcome;

	if (model->version == MIXTURE_VERSION)
	{
		mixture_lottery(model, inputs, eligible,
		                memset(lottery, 0, model->outcomes * sizeof(double)));
		return race(lottery, model->outcomes, draw);
	}
	mixture_choose(model, inputs, eligible, pick_share(model->numbers, model->parts, draw), 1,
	               &outcome);
	return checked_choice(outcome);
}

static const char *const keys[] = {"version", "components", INPUT_KEYS, DETAIL_KEYS, NULL};

const ModelOps mixture_ops = {.type_name = "ef_mixture",
                              .parts_name = "components",
                              .max_parts = MAX_MEMBERS,
                              .newest_version = MIXTURE_VERSION,
                              .number_count = number_count,
                              .finish = finish,
                              .keys = keys,
                              .read = read_mixture,
                              .write = write_mixture,
                              .lottery = mixture_lottery,
                              .draw = mixture_draw};
