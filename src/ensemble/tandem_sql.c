/* The aggregate tandem_risk. */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "core/ensemble/tandem.h"
#include "ensemble/vote_row.h"
#include "pg/arguments.h"
#include "pg/state.h"

typedef struct TandemState
{
	StateHeader header;
	int32 members; /* 0 until a row is counted */
	int32 batch_rows;
	int64 people;
	int64 skipped;
	uint64_t batch[FLEXIBLE_ARRAY_MEMBER]; /* then the counts of earlier batches */
} TandemState;

static size_t
batch_bytes(size_t members)
{
	return BATCH_WORDS * members * sizeof(uint64_t);
}

static size_t
state_size(size_t members)
{
	return offsetof(TandemState, batch) + batch_bytes(members) +
	       pair_count(members) * sizeof(uint64_t);
}

static uint64_t *
counts_of(const TandemState *state)
{
	return (uint64_t *) state->batch + BATCH_WORDS * state->members;
}

static bool
tandem_state_is_valid(const void *bytes, size_t size)
{
	const TandemState *state = bytes;

	return state->members >= 0 && state->members <= MAX_MEMBERS &&
	       size >= state_size(state->members) && state->batch_rows >= 0 &&
	       state->batch_rows < BATCH_ROWS && state_count_is_valid(state->people) &&
	       state_count_is_valid(state->skipped) && (state->people > 0) == (state->members > 0);
}

static const StateKind tandem_state = {STATE_TAG('T', 'A', 'N', 1), sizeof(TandemState),
                                       tandem_state_is_valid};
STATE_REGISTER(tandem_state)

static TandemState *
settle_members(TandemState *state, int members)
{
	if (unlikely(state->members == 0))
	{
		state = state_reserve(state, state_size(members));
		state->members = members;
	}
	return state;
}

PG_FUNCTION_INFO_V1(tandem_risk_add);
Datum
tandem_risk_add(PG_FUNCTION_ARGS)
{
	TandemState *state = state_for_update(fcinfo, &tandem_state);
	VoteRow labels;
	bool any_changed;

	if (unlikely(!state))
		state = state_new(&tandem_state, sizeof(TandemState));

	int members =
	    PG_ARGISNULL(1) || PG_ARGISNULL(2)
	        ? 0
	        : vote_row_read(&labels,
	                        &(VoteArrays){PG_GETARG_ARRAYTYPE_P(1), PG_GETARG_ARRAYTYPE_P(2)},
	                        state->members, class_reader_of_call(fcinfo, NO_ARGUMENT));

	if (unlikely(members == 0))
	{
		state->skipped++;
		return state_result(fcinfo, state);
	}
	state = settle_members(state, members);
	tandem_mark(state->batch, state->batch_rows, labels.values, labels.values + members, members,
	            &any_changed);
	state->people++;
	state->batch_rows += any_changed;
	if (state->batch_rows == BATCH_ROWS)
	{
		tandem_count(state->batch, members, counts_of(state));
		memset(state->batch, 0, batch_bytes(members));
		state->batch_rows = 0;
	}
	return state_result(fcinfo, state);
}

static void
add_counts(const TandemState *state, uint64_t *counts)
{
	for (size_t pair = 0; pair < pair_count(state->members); pair++)
		counts[pair] += counts_of(state)[pair];
	tandem_count(state->batch, state->members, counts);
}

static void *
merge(void *into, const void *from)
{
	TandemState *state = into;
	const TandemState *other = from;

	if (other->members > 0)
	{
		state = settle_members(state, other->members);
		check_member_count(other->members, "predictions", state->members, "earlier rows have");
		add_counts(other, counts_of(state));
	}
	state->people = state_add_counts(state->people, other->people);
	state->skipped = state_add_counts(state->skipped, other->skipped);
	return state;
}

PG_FUNCTION_INFO_V1(tandem_risk_combine);
Datum
tandem_risk_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &tandem_state, merge);
}

PG_FUNCTION_INFO_V1(tandem_risk_final);
Datum
tandem_risk_final(PG_FUNCTION_ARGS)
{
	const TandemState *state = state_read(fcinfo, 0, &tandem_state);

	if (state)
		notice_skipped_in_groups(fcinfo, state->skipped);
	if (!state || state->people == 0)
		PG_RETURN_NULL();

	int members = state->members;
	uint64_t *count = palloc0(pair_count(members) * sizeof(uint64_t));
	Datum *risks = palloc(sizeof(Datum) * members * members);

	add_counts(state, count);
	for (int i = 0; i < members; i++)
		for (int j = i; j < members; j++)
			risks[i * members + j] = risks[j * members + i] =
			    Float8GetDatum((double) *count++ / (double) state->people);
	PG_RETURN_ARRAYTYPE_P(construct_md_array(risks, NULL, 2, (int[]){members, members},
	                                         (int[]){1, 1}, FLOAT8OID, sizeof(float8),
	                                         FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}
