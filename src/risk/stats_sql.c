/* The aggregates discrimination_risk and discrimination_stats. */
#include "postgres.h"

#include "pg/result.h"
#include "pg/state.h"
#include "reading/prediction.h"
#include "risk/confidence.h"
#include "risk/stats.h"

enum
{
	ARG_PREDICTION = 1,
	ARG_PERTURBED,
	ARG_CONFIDENCE,
	ARG_UNKNOWN
};

typedef struct RiskState
{
	StateHeader header;
	int64 people;
	int64 skipped;
	int64 changed;
	double confidence; /* 0 until a row gives one */
	ScoreSigns signs;
} RiskState;

static bool
risk_state_is_valid(const void *bytes, size_t size)
{
	const RiskState *state = bytes;

	return size == sizeof(RiskState) && state_count_is_valid(state->people) &&
	       state_count_is_valid(state->skipped) && state->changed >= 0 &&
	       state->changed <= state->people && state->confidence >= 0 && state->confidence < 1 &&
	       state_count_is_valid(state->signs.words) && state_count_is_valid(state->signs.fractions);
}

static const StateKind risk_state = {STATE_TAG('R', 'S', 'K', 2), sizeof(RiskState),
                                     risk_state_is_valid};
STATE_REGISTER(risk_state)

/* Adds the row when `step` is 1, and takes it out of a window frame when it is -1. */
static pg_attribute_always_inline Datum
count_row(FunctionCallInfo fcinfo, Oid type, int step)
{
	RiskState *state = state_for_update(fcinfo, &risk_state);
	bool has_confidence = PG_NARGS() > ARG_CONFIDENCE;
	ClassReader *reader = type == TEXTOID ? class_reader_of_call(fcinfo, ARG_UNKNOWN) : NULL;
	Decision before;
	Decision after;

	if (unlikely(!state))
		state = state_new(&risk_state, sizeof(RiskState));
	if (unlikely(
	        PG_ARGISNULL(ARG_PREDICTION) || PG_ARGISNULL(ARG_PERTURBED) ||
	        (has_confidence && PG_ARGISNULL(ARG_CONFIDENCE)) ||
	        !decision_read(&before, type, PG_GETARG_DATUM(ARG_PREDICTION), reader, "prediction") ||
	        !decision_read(&after, type, PG_GETARG_DATUM(ARG_PERTURBED), reader, "perturbed")))
		state->skipped += step;
	else
	{
		if (has_confidence)
			settle_confidence(&state->confidence, PG_GETARG_FLOAT8(ARG_CONFIDENCE));
		state->people += step;
		state->changed += step * decisions_differ(type, before, after);
		if (type == TEXTOID)
		{
			score_signs_add(&state->signs, before.name, step);
			score_signs_add(&state->signs, after.name, step);
		}
	}
	/* Only a direct call can take out a row that was never added. */
	if (step < 0 && !risk_state_is_valid(state, sizeof(RiskState)))
		PG_RETURN_NULL();
	PG_RETURN_POINTER(state);
}

#define ROW_FUNCTION(name, type, step)                                                             \
	PG_FUNCTION_INFO_V1(name);                                                                     \
	Datum name(PG_FUNCTION_ARGS)                                                                   \
	{                                                                                              \
		return count_row(fcinfo, type, step);                                                      \
	}
#define ROW_FUNCTIONS(suffix, type)                                                                \
	ROW_FUNCTION(discrimination_add_##suffix, type, 1)                                             \
	ROW_FUNCTION(discrimination_remove_##suffix, type, -1)

ROW_FUNCTIONS(bool, BOOLOID)
ROW_FUNCTIONS(int4, INT4OID)
ROW_FUNCTIONS(int8, INT8OID)
ROW_FUNCTIONS(float8, FLOAT8OID)
ROW_FUNCTIONS(numeric, NUMERICOID)
ROW_FUNCTIONS(text, TEXTOID)

static void *
merge(void *into, const void *from)
{
	RiskState *state = into;
	const RiskState *other = from;

	if (other->confidence != 0)
		settle_confidence(&state->confidence, other->confidence);
	state->people = state_add_counts(state->people, other->people);
	state->skipped = state_add_counts(state->skipped, other->skipped);
	state->changed += other->changed;
	state->signs.words = state_add_counts(state->signs.words, other->signs.words);
	state->signs.fractions = state_add_counts(state->signs.fractions, other->signs.fractions);
	if (other->signs.fractions > 0)
		state->signs.example = other->signs.example;
	return state;
}

PG_FUNCTION_INFO_V1(discrimination_combine);
Datum
discrimination_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &risk_state, merge);
}

static const RiskState *
final_state(FunctionCallInfo fcinfo)
{
	static const RiskState no_rows;
	const RiskState *state = state_read(fcinfo, 0, &risk_state);

	if (!state)
		return &no_rows;
	score_signs_check(&state->signs, "prediction");
	return state;
}

PG_FUNCTION_INFO_V1(discrimination_risk_final);
Datum
discrimination_risk_final(PG_FUNCTION_ARGS)
{
	const RiskState *state = final_state(fcinfo);

	notice_skipped_in_groups(fcinfo, state->skipped);
	if (state->people == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8((double) state->changed / (double) state->people);
}

PG_FUNCTION_INFO_V1(discrimination_stats_final);
Datum
discrimination_stats_final(PG_FUNCTION_ARGS)
{
	const RiskState *state = final_state(fcinfo);
	RiskStats stats =
	    risk_stats_from_counts(state->people, state->skipped, state->changed,
	                           state->confidence != 0 ? state->confidence : DEFAULT_CONFIDENCE);
	ResultBuilder result;

	result_begin_record(&result, fcinfo);
	result_add_integer(&result, stats.people);
	result_add_integer(&result, stats.skipped);
	result_add_integer(&result, stats.changed);
	result_add_float(&result, stats.risk);
	result_add_interval(&result, stats.interval);
	result_add_float(&result, stats.hoeffding_bound);
	return result_end_record(&result);
}
