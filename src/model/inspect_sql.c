/* What a model says about itself: its names, its description and its components. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "model/argument.h"
#include "pg/json.h"
#include "pg/result.h"
#include "pg/vector.h"

static Datum
name_at(JsonbContainer *names, int position)
{
	JsonbValue *name = getIthJsonbValueFromContainer(names, position);

	return PointerGetDatum(cstring_to_text_with_len(name->val.string.val, name->val.string.len));
}

PG_FUNCTION_INFO_V1(ef_label);
Datum
ef_label(PG_FUNCTION_ARGS)
{
	const Model *model = model_argument_cached(fcinfo);
	JsonbContainer *names = model_detail(model, "outcomes");
	int outcome = PG_GETARG_INT32(1);

	if (outcome < 1 || outcome > model->outcomes)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("outcome must be between 1 and %d, but is %d", model->outcomes, outcome),
		        errhint("Outcomes are numbered from 1."));
	if (!names)
		PG_RETURN_NULL();
	return name_at(names, outcome - 1);
}

static Datum
stored_names(FunctionCallInfo fcinfo, const char *key)
{
	JsonbContainer *names = model_detail(model_argument_cached(fcinfo), key);

	if (!names)
		PG_RETURN_NULL();

	int count = JsonContainerSize(names);
	Datum *elements = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
		elements[i] = name_at(names, i);
	PG_RETURN_POINTER(construct_array(elements, count, TEXTOID, -1, false, TYPALIGN_INT));
}

PG_FUNCTION_INFO_V1(ef_outcomes);
Datum
ef_outcomes(PG_FUNCTION_ARGS)
{
	return stored_names(fcinfo, "outcomes");
}

PG_FUNCTION_INFO_V1(ef_features);
Datum
ef_features(PG_FUNCTION_ARGS)
{
	return stored_names(fcinfo, "feature_names");
}

PG_FUNCTION_INFO_V1(ef_describe);
Datum
ef_describe(PG_FUNCTION_ARGS)
{
	const Model *model = model_argument_cached(fcinfo);
	const ModelOps *ops = model_ops(model->kind);
	JsonbValue training;
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	json_add_text(&json, "type", ops->type_name);
	json_add_integer(&json, ops->parts_name, model->parts);
	json_add_integer(&json, "outcomes", model->outcomes);
	json_add_integer(&json, "features", model->features);
	json_close_object(&json);

	Datum shape = PointerGetDatum(json_finish(&json));

	if (!getKeyJsonValueFromContainer(&model_details(model)->root, "training", strlen("training"),
	                                  &training))
		return shape;
	return DirectFunctionCall2(jsonb_concat, PointerGetDatum(JsonbValueToJsonb(&training)), shape);
}

PG_FUNCTION_INFO_V1(ef_components);
Datum
ef_components(PG_FUNCTION_ARGS)
{
	const Model *model = model_argument(fcinfo);
	ArrayType *array = vector_new_array(mixture_input_count(model));
	double *coefficients = (double *) ARR_DATA_PTR(array);
	ResultBuilder result;

	result_begin_set(&result, fcinfo);
	for (int component = 0; component < model->parts; component++)
		for (int outcome = 0; outcome < model->outcomes; outcome++)
		{
			for (int feature = 0; feature < mixture_input_count(model); feature++)
				coefficients[feature] =
				    model->numbers[mixture_coefficient_at(model, component, outcome, feature)];
			result_add_integer(&result, component + 1);
			result_add_float(&result, model->numbers[mixture_weight_at(model, component)]);
			result_add_integer(&result, outcome + 1);
			result_add_float(&result,
			                 model->numbers[mixture_intercept_at(model, component, outcome)]);
			result_add_pointer(&result, array);
			result_end_row(&result);
		}
	return (Datum) 0;
}
