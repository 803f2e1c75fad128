/* ef_probabilities, ef_predict and ef_neighbor_distance, for mixtures and neighbours. */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"

#include "core/base/hash.h"
#include "model/argument.h"
#include "model/numbers.h"
#include "pg/text.h"
#include "pg/vector.h"

/* "ef_draws" in ASCII. A seed of their own keeps draws unrelated to other uses of the same key. */
#define DRAW_SEED UINT64CONST(0x65665f6472617773)

/* Gives false if a feature is NULL. */
static inline bool
read_features(FunctionCallInfo fcinfo, const Model *model, Vector *features)
{
	bool complete = vector_read_nullable(features, PG_GETARG_DATUM(1), "features");

	check_feature_count(model, features->length);
	return complete;
}

PG_FUNCTION_INFO_V1(ef_probabilities);
Datum
ef_probabilities(PG_FUNCTION_ARGS)
{
	const Model *model = model_argument_cached(fcinfo);
	Vector features;

	if (!read_features(fcinfo, model, &features))
		PG_RETURN_NULL();

	ArrayType *lottery = vector_new_array(model->outcomes);

	model_ops(model->kind)->lottery(model, features.values, (double *) ARR_DATA_PTR(lottery));
	PG_RETURN_POINTER(lottery);
}

PG_FUNCTION_INFO_V1(ef_neighbor_distance);
Datum
ef_neighbor_distance(PG_FUNCTION_ARGS)
{
	const Model *model = model_argument_cached(fcinfo);
	Vector features;
	double squared_distance;
	int point;

	if (!read_features(fcinfo, model, &features))
		PG_RETURN_NULL();
	neighbors_find(model, features.values, &point, &squared_distance);
	checked_choice(point);
	PG_RETURN_FLOAT8(sqrt(squared_distance));
}

static Datum
predict(FunctionCallInfo fcinfo, double draw)
{
	const Model *model = model_argument_cached(fcinfo);
	Vector features;

	if (!read_features(fcinfo, model, &features))
		PG_RETURN_NULL();
	PG_RETURN_INT32(model_ops(model->kind)->draw(model, features.values, draw) + 1);
}

static inline Datum
predict_by_key(FunctionCallInfo fcinfo, const char *key, size_t length)
{
	return predict(fcinfo, hash_to_unit(hash_key(key, length, DRAW_SEED)));
}

PG_FUNCTION_INFO_V1(ef_predict_random);
Datum
ef_predict_random(PG_FUNCTION_ARGS)
{
	return predict(fcinfo, DatumGetFloat8(drandom(fcinfo)));
}

PG_FUNCTION_INFO_V1(ef_predict_bigint);
Datum
ef_predict_bigint(PG_FUNCTION_ARGS)
{
	char digits[MAXINT8LEN + 1];

	return predict_by_key(fcinfo, digits, pg_lltoa(PG_GETARG_INT64(2), digits));
}

PG_FUNCTION_INFO_V1(ef_predict_uuid);
Datum
ef_predict_uuid(PG_FUNCTION_ARGS)
{
	char *key = DatumGetCString(DirectFunctionCall1(uuid_out, PG_GETARG_DATUM(2)));

	return predict_by_key(fcinfo, key, strlen(key));
}

PG_FUNCTION_INFO_V1(ef_predict_text);
Datum
ef_predict_text(PG_FUNCTION_ARGS)
{
	text *key = PG_GETARG_TEXT_PP(2);
	int length = VARSIZE_ANY_EXHDR(key);
	const char *utf8 = text_in_utf8(VARDATA_ANY(key), &length);

	return predict_by_key(fcinfo, utf8, length);
}
