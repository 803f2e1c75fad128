/* ef_probabilities, ef_predict and ef_neighbor_distance, for mixtures and neighbours. */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "model/argument.h"
#include "model/numbers.h"
#include "pg/eligible.h"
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

/* One row, as the model's operations take it. */
typedef struct ScoredPerson
{
	const Model *model;
	Vector features;
	const double *inputs;
	const bool *eligible;
	double filled[MAX_FEATURES];
} ScoredPerson;

static inline void
read_inputs(FunctionCallInfo fcinfo, ScoredPerson *person)
{
	Inputs inputs = mixture_inputs(person->model);

	vector_read_with_gaps(&person->features, PG_GETARG_DATUM(1), "features");
	check_feature_count(person->model, person->features.length);

	double *outputs = inputs_fill(&inputs, person->features.values, person->filled);

	if (inputs.tree_outputs > 0)
	{
		const Scorer *scorer = compiled_walk(compiled_argument(fcinfo), person->features.values);

		scorer_margins(scorer, outputs);
		forest_apply_link(&scorer->forest, outputs);
	}
	person->inputs = person->filled;
}

/* `eligible` is the position of that argument, if the call has it. False for a NULL result. */
static inline bool
read_person(FunctionCallInfo fcinfo, int eligible, ScoredPerson *person)
{
	const Model *model = person->model = model_argument_cached(fcinfo);

	person->eligible = NULL;
	if (PG_NARGS() > eligible)
		person->eligible =
		    eligible_read(PG_GETARG_DATUM(eligible), model->outcomes, "the model's outcomes are");
	else if (unlikely(model->version == MIXTURE_VERSION &&
	                  model->numbers[MIXTURE_NEEDS_ELIGIBLE] > 0))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("the model was trained with eligible, so it cannot score without it"),
		    errhint("Pass the person's boolean[] last: ef_probabilities(model, features, eligible) "
		            "or ef_predict(model, features, key, eligible)."));
	if (model->version == MIXTURE_VERSION)
		read_inputs(fcinfo, person);
	else if (read_features(fcinfo, model, &person->features))
		person->inputs = person->features.values;
	else
		return false;
	return PG_NARGS() <= eligible || person->eligible;
}

PG_FUNCTION_INFO_V1(ef_probabilities);
Datum
ef_probabilities(PG_FUNCTION_ARGS)
{
	ScoredPerson person;

	if (!read_person(fcinfo, 2, &person))
		PG_RETURN_NULL();

	ArrayType *lottery = vector_new_array(person.model->outcomes);

	model_ops(person.model->kind)
	    ->lottery(person.model, person.inputs, person.eligible, (double *) ARR_DATA_PTR(lottery));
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
	ScoredPerson person;

	if (!read_person(fcinfo, 3, &person))
		PG_RETURN_NULL();
	PG_RETURN_INT32(
	    model_ops(person.model->kind)->draw(person.model, person.inputs, person.eligible, draw) +
	    1);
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
