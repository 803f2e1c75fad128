#include "postgres.h"

#include "core/base/limits.h"
#include "core/base/work.h"
#include "model/mixture_inputs.h"
#include "model/numbers.h"
#include "pg/scratch.h"

static double *
append(double *numbers, const double *more, size_t count)
{
	if (count > 0)
		memcpy(numbers, more, count * sizeof(double));
	return numbers + count;
}

Model *
mixture_with_inputs(const Model *linear, const Inputs *inputs, const Forest *trees,
                    bool needs_eligible, const ModelDetails *details)
{
	Model header = {
	    0, MIXTURE_VERSION, MODEL_MIXTURE, linear->outcomes, inputs->features, linear->parts};
	double head[] = {needs_eligible, inputs->indicator_count, inputs->tree_outputs};
	size_t indicators = 2 * (size_t) inputs->indicator_count;
	size_t count = lengthof(head) + inputs->features + indicators + model_number_count(linear);
	Model *model = model_new_sealed(
	    &header, count + (inputs->tree_outputs > 0 ? forest_pack(trees, NULL) : 0), details);
	double *next = append(model->numbers + SEAL_NUMBERS, head, lengthof(head));

	Assert(linear->features == inputs_count(inputs));
	next = append(next, inputs->fills, inputs->features);
	next = append(next, inputs->indicators, indicators);
	next = append(next, linear->numbers, model_number_count(linear));
	if (inputs->tree_outputs > 0)
		forest_pack(trees, next);
	return model;
}

static void
check_stored(bool is_valid, const char *complaint)
{
	if (!is_valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("invalid model: %s", complaint));
}

static bool
is_whole(double number, int lowest, int highest)
{
	return number >= lowest && number <= highest && number == floor(number);
}

void
mixture_check_inputs(const Model *model)
{
	const double *numbers = model->numbers;
	size_t count = model_number_count(model);

	check_stored(count >= MIXTURE_HEAD && is_whole(numbers[MIXTURE_NEEDS_ELIGIBLE], 0, 1) &&
	                 is_whole(numbers[MIXTURE_INDICATORS], 0, MAX_FEATURES) &&
	                 is_whole(numbers[MIXTURE_TREE_OUTPUTS], 0, MAX_OUTCOMES) &&
	                 mixture_input_count(model) <= MAX_FEATURES &&
	                 (model_has_trees(model) ? count > model_trees_at(model)
	                                         : count == model_trees_at(model)),
	             "its numbers do not fit its shape");

	Inputs inputs = mixture_inputs(model);

	for (int i = 0; i < inputs.indicator_count; i++)
		check_stored(is_whole(inputs.indicators[2 * i], 0, model->features - 1) &&
		                 is_whole(inputs.indicators[2 * i + 1], INDICATES_MISSING, PG_INT32_MAX),
		             "an indicator must be a feature, counted from 0, and a code or -1");
	if (!model_has_trees(model))
		return;

	MemoryContext caller = begin_scratch();
	Forest trees = model_trees(model);

	check_stored(trees.count > 0 && trees.outputs == inputs.tree_outputs && !trees.has_classes &&
	                 (trees.link == LINK_IDENTITY || trees.link == LINK_SOFTMAX),
	             "a mixture's trees must be a regression with the link identity or softmax");
	drop_scratch(caller);
}

Model *
mixture_read_inputs(const Model *linear, const Document *root, const ModelDetails *details)
{
	const Document *fills = document_require(root, "fills");
	const Document *indicators = document_find(root, "indicators");
	List *pairs = indicators ? document_elements(indicators, DOCUMENT_ARRAY) : NIL;
	double *numbers = WORK_ALLOC(double, 2 * list_length(pairs));
	Forest trees = document_find(root, "trees") ? forest_from_document(root) : (Forest){};
	Inputs inputs = {document_count_numbers(fills), list_length(pairs), trees.outputs,
	                 fills->numbers, numbers};

	if (trees.outputs > 0)
		check_length(fills, inputs.features, trees.features, "feature");
	if (inputs_count(&inputs) != linear->features)
		document_reject(document_require(root, "components"),
		                psprintf("must have %d coefficients for each outcome: one for each fill, "
		                         "indicator and output of the trees",
		                         inputs_count(&inputs)));
	for (int i = 0; i < inputs.indicator_count; i++)
		read_numbers(list_nth(pairs, i), 2, "of a feature and a code", numbers + 2 * i, 1);
	return mixture_with_inputs(linear, &inputs, &trees,
	                           document_choice(document_find(root, "eligible"),
	                                           (const char *[]){"optional", "required", NULL}),
	                           details);
}

void
mixture_write_inputs(StringInfo text, const Model *model)
{
	Inputs inputs = mixture_inputs(model);

	if (model->numbers[MIXTURE_NEEDS_ELIGIBLE] > 0)
		appendStringInfoString(text, ", \"eligible\": \"required\"");
	write_numbers(text, ", \"fills\": ", inputs.features, inputs.fills, 1);
	for (int i = 0; i < inputs.indicator_count; i++)
		write_numbers(text, i == 0 ? ", \"indicators\": [" : ", ", 2, inputs.indicators + 2 * i, 1);
	appendStringInfoString(text, inputs.indicator_count > 0 ? "]" : "");
	if (!model_has_trees(model))
		return;

	MemoryContext caller = begin_scratch();
	Forest trees = model_trees(model);

	forest_write(text, &trees);
	drop_scratch(caller);
}
