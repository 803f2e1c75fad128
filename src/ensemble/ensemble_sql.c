/* The aggregate ensemble_risk. */
#include "postgres.h"

#include <math.h>

#include "core/ensemble/bounds.h"
#include "ensemble/vote_row.h"
#include "pg/result.h"
#include "pg/state.h"
#include "pg/vector.h"
#include "risk/confidence.h"
#include "risk/stats.h"

typedef struct EnsembleState
{
	StateHeader header;
	int64 members; /* 0 until a row is counted */
	int64 skipped;
	double confidence;
	VoteTotals totals;
	/* Then the weights as given, which spares scaling them for every row. */
	uint64_t shares[FLEXIBLE_ARRAY_MEMBER];
} EnsembleState;

static size_t
state_size(int64 members)
{
	return offsetof(EnsembleState, shares) + members * (sizeof(uint64_t) + sizeof(double));
}

static double *
given_weights(EnsembleState *state)
{
	return (double *) (state->shares + state->members);
}

static bool
is_sum_of_shares(double sum, int64 people)
{
	return sum >= 0 && sum <= (double) people;
}

static bool
moments_are_valid(Moments moments, int64 people)
{
	return is_sum_of_shares(moments.sum, people) && is_sum_of_shares(moments.squares, people) &&
	       is_sum_of_shares(moments.deviations, people);
}

static bool
ensemble_state_is_valid(const void *bytes, size_t size)
{
	const EnsembleState *state = bytes;
	const VoteTotals *totals = &state->totals;

	return state->members >= 0 && state->members <= MAX_MEMBERS &&
	       size >= state_size(state->members) && state_count_is_valid(state->skipped) &&
	       state->confidence >= 0 && state->confidence < 1 &&
	       state_count_is_valid(totals->people) && (totals->people > 0) == (state->members > 0) &&
	       totals->changed >= 0 && totals->changed <= totals->people &&
	       is_sum_of_shares(totals->margins, totals->people) &&
	       moments_are_valid(totals->changing, totals->people) &&
	       moments_are_valid(totals->margin_ratio, totals->people);
}

static const StateKind ensemble_state = {STATE_TAG('E', 'N', 'S', 1), sizeof(EnsembleState),
                                         ensemble_state_is_valid};
STATE_REGISTER(ensemble_state)

static bool
has_given_weights(EnsembleState *state, ArrayType *weights)
{
	return ARR_NDIM(weights) == 1 && ARR_DIMS(weights)[0] == state->members &&
	       !ARR_HASNULL(weights) &&
	       memcmp(ARR_DATA_PTR(weights), given_weights(state), state->members * sizeof(double)) ==
	           0;
}

static void
check_same_shares(const EnsembleState *state, const uint64_t *shares)
{
	if (memcmp(state->shares, shares, state->members * sizeof(uint64_t)) != 0)
		reject_changed_argument("weights");
}

static EnsembleState *
settle_weights(EnsembleState *state, int members, ArrayType *weights)
{
	uint64_t shares[MAX_MEMBERS];

	if (likely(state->members > 0 && (!weights || has_given_weights(state, weights))))
		return state;
	if (weights)
		weights_read(PointerGetDatum(weights), members, shares);
	else
		shares_from_weights(NULL, members, shares);
	if (state->members > 0)
	{
		check_same_shares(state, shares);
		return state;
	}

	state = state_reserve(state, state_size(members));
	state->members = members;
	memcpy(state->shares, shares, members * sizeof(uint64_t));
	if (weights)
		memcpy(given_weights(state), ARR_DATA_PTR(weights), members * sizeof(double));
	return state;
}

static Datum
skip_row(FunctionCallInfo fcinfo, EnsembleState *state)
{
	state->skipped++;
	return state_result(fcinfo, state);
}

PG_FUNCTION_INFO_V1(ensemble_risk_add);
Datum
ensemble_risk_add(PG_FUNCTION_ARGS)
{
	EnsembleState *state = state_for_update(fcinfo, &ensemble_state);
	VoteRow labels;

	if (unlikely(!state))
		state = state_new(&ensemble_state, sizeof(EnsembleState));
	for (int i = 1; i < PG_NARGS(); i++)
		if (unlikely(PG_ARGISNULL(i)))
			return skip_row(fcinfo, state);

	ArrayType *weights = PG_NARGS() > 3 ? PG_GETARG_ARRAYTYPE_P(3) : NULL;
	int members =
	    vote_row_read(&labels, &(VoteArrays){PG_GETARG_ARRAYTYPE_P(1), PG_GETARG_ARRAYTYPE_P(2)},
	                  (int) state->members, class_reader_of_call(fcinfo, NO_ARGUMENT));

	if (unlikely(members == 0 || (weights && array_is_all_null(weights))))
		return skip_row(fcinfo, state);
	state = settle_weights(state, members, weights);
	if (PG_NARGS() > 4)
		settle_confidence(&state->confidence, PG_GETARG_FLOAT8(4));
	vote_totals_add(&state->totals, labels.values, labels.values + members, state->shares, members);
	return state_result(fcinfo, state);
}

static void *
merge(void *into, const void *from)
{
	EnsembleState *state = into;
	const EnsembleState *other = from;

	if (state->members == 0)
	{
		state = state_reserve(state, state_size(other->members));
		state->members = other->members;
		memcpy(state->shares, other->shares, state_size(other->members) - state_size(0));
	}
	else if (other->members > 0)
	{
		check_member_count((int) other->members, "predictions", (int) state->members,
		                   "earlier rows have");
		check_same_shares(state, other->shares);
	}
	if (other->confidence != 0)
		settle_confidence(&state->confidence, other->confidence);
	state->skipped = state_add_counts(state->skipped, other->skipped);
	state_add_counts(state->totals.people, other->totals.people);
	vote_totals_merge(&state->totals, &other->totals);
	return state;
}

PG_FUNCTION_INFO_V1(ensemble_risk_combine);
Datum
ensemble_risk_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &ensemble_state, merge);
}

static void
add_bounds(ResultBuilder *result, RiskBounds bounds)
{
	result_add_float(result, bounds.first_order);
	result_add_float(result, bounds.second_order);
	result_add_float(result, bounds.c_tandem);
}

PG_FUNCTION_INFO_V1(ensemble_risk_final);
Datum
ensemble_risk_final(PG_FUNCTION_ARGS)
{
	static const EnsembleState no_rows;
	const EnsembleState *state =
	    PG_ARGISNULL(0) ? &no_rows : state_read(fcinfo, 0, &ensemble_state);
	const VoteTotals *totals = &state->totals;
	double confidence = state->confidence != 0 ? state->confidence : DEFAULT_CONFIDENCE;
	double people = totals->people > 0 ? (double) totals->people : NAN;
	RiskStats stats =
	    risk_stats_from_counts(totals->people, state->skipped, totals->changed, confidence);
	RiskBounds classic = classic_bounds(totals);
	ResultBuilder result;

	result_begin_record(&result, fcinfo);
	result_add_integer(&result, stats.people);
	result_add_integer(&result, stats.skipped);
	if (stats.people > 0)
		result_add_integer(&result, state->members);
	else
		result_add_null(&result);
	result_add_float(&result, stats.risk);
	result_add_interval(&result, stats.interval);
	result_add_float(&result, totals->changing.sum / people);
	result_add_float(&result, totals->changing.squares / people);
	result_add_float(&result, totals->margins / people);
	add_bounds(&result, margin_bounds(totals));
	result_add_float(&result,
	                 stats.risk + hoeffding_reach(people, confidence, (int) state->members));
	add_bounds(&result, classic);
	if (stats.people > 0)
		result_add_datum(&result, BoolGetDatum(bounds_hold(classic, stats.risk)));
	else
		result_add_null(&result);
	return result_end_record(&result);
}
