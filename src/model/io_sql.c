/* Text, binary and jsonb forms of the model types. Output functions serve them all. */
#include "postgres.h"

#include "fmgr.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "model/argument.h"
#include "model/text.h"

PG_FUNCTION_INFO_V1(ef_model_out);
Datum
ef_model_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(model_to_text(model_argument(fcinfo)));
}

PG_FUNCTION_INFO_V1(ef_model_to_jsonb);
Datum
ef_model_to_jsonb(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(document_to_jsonb(document_parse(model_to_text(model_argument(fcinfo)))));
}

PG_FUNCTION_INFO_V1(ef_model_send);
Datum
ef_model_send(PG_FUNCTION_ARGS)
{
	const Model *model = model_argument(fcinfo);
	size_t count = model_number_count(model);
	char *details = JsonbToCString(NULL, &model_details(model)->root, 0);
	StringInfoData message;

	pq_begintypsend(&message);
	pq_sendint32(&message, model->version);
	pq_sendint32(&message, model->kind);
	pq_sendint32(&message, model->outcomes);
	pq_sendint32(&message, model->features);
	pq_sendint32(&message, model->parts);
	pq_sendstring(&message, details);
	for (size_t i = model_first_number(model); i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		pq_sendfloat8(&message, model->numbers[i]);
	}
	PG_RETURN_BYTEA_P(pq_endtypsend(&message));
}

static void
check_binary(bool is_valid, const char *detail)
{
	if (!is_valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
		        errmsg("invalid binary model"), errdetail_internal("%s", detail));
}

static Model *
receive(ModelKind kind, StringInfo message)
{
	Model header = {.kind = kind};

	check_binary(message->len - message->cursor > 5 * (int) sizeof(int32), "It is too short.");
	header.version = (int32) pq_getmsgint(message, sizeof(int32));
	check_binary(pq_getmsgint(message, sizeof(int32)) == kind, "It is of another model type.");
	model_check_version(kind, header.version);
	header.outcomes = (int32) pq_getmsgint(message, sizeof(int32));
	header.features = (int32) pq_getmsgint(message, sizeof(int32));
	header.parts = (int32) pq_getmsgint(message, sizeof(int32));
	model_check_shape(kind, header.parts, header.outcomes, header.features);
	check_binary(memchr(message->data + message->cursor, 0, message->len - message->cursor),
	             "It is too short.");

	ModelDetails details = model_details_from_text(pq_getmsgstring(message));
	size_t bytes = message->len - message->cursor;
	size_t count =
	    model_is_sealed(&header) ? bytes / sizeof(double) : model_ops(kind)->number_count(&header);

	check_binary(bytes == count * sizeof(double), "Its length does not fit its shape.");

	Model *model = model_is_sealed(&header)
	                   ? model_new_sealed(&header, count, &details)
	                   : model_new(kind, header.parts, header.outcomes, header.features, &details);

	for (size_t i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		model->numbers[model_first_number(model) + i] = pq_getmsgfloat8(message);
	}
	return model_finish(model);
}

#define MODEL_INPUT(name, model)                                                                   \
	PG_FUNCTION_INFO_V1(name);                                                                     \
	Datum name(PG_FUNCTION_ARGS)                                                                   \
	{                                                                                              \
		PG_RETURN_POINTER(model);                                                                  \
	}

#define MODEL_INPUTS(type, kind)                                                                   \
	MODEL_INPUT(type##_in, model_from_document(kind, document_parse(PG_GETARG_CSTRING(0))))        \
	MODEL_INPUT(type##_from_jsonb,                                                                 \
	            model_from_document(kind, document_from_jsonb(PG_GETARG_JSONB_P(0))))              \
	MODEL_INPUT(type##_recv, receive(kind, (StringInfo) PG_GETARG_POINTER(0)))

MODEL_INPUTS(ef_mixture, MODEL_MIXTURE)
MODEL_INPUTS(ef_neighbors, MODEL_NEIGHBORS)
MODEL_INPUTS(ef_forest, MODEL_FOREST)
