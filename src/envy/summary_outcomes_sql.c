/* envy_summary of single outcomes: one pass, with four numbers kept for each outcome. */
#include "postgres.h"

#include <math.h>

#include "core/envy/person.h"
#include "envy/row.h"
#include "envy/summary.h"

/* A SummaryHead is followed by these arrays, in this order. */
typedef struct OutcomeArrays
{
	int64_t *holders;
	OutcomeEnvy envy;
} OutcomeArrays;

static inline OutcomeArrays
arrays_of(const SummaryHead *head)
{
	int64_t *counts = (int64_t *) (head + 1);
	double *sums = (double *) (counts + 2 * head->outcomes);

	return (OutcomeArrays){counts, {counts + head->outcomes, sums, sums + head->outcomes}};
}

static size_t
state_size(int64 outcomes)
{
	return sizeof(SummaryHead) + 2 * outcomes * (sizeof(int64_t) + sizeof(double));
}

static bool
is_valid(const void *state, size_t size)
{
	const SummaryHead *head = state;

	if (!summary_head_is_valid(head) || size != state_size(head->outcomes))
		return false;

	OutcomeArrays arrays = arrays_of(head);
	int64 unplaced = head->people;

	for (int y = 0; y < head->outcomes; y++)
	{
		if (arrays.holders[y] < 0 || arrays.holders[y] > unplaced || arrays.envy.enviers[y] < 0 ||
		    arrays.envy.enviers[y] > head->people - arrays.holders[y])
			return false;
		unplaced -= arrays.holders[y];
	}
	return unplaced == 0;
}

static const StateKind outcome_summary = {STATE_TAG('E', 'O', 'S', 1), sizeof(SummaryHead),
                                          is_valid};
STATE_REGISTER(outcome_summary)

/* A state without people has no arrays yet. */
static SummaryHead *
with_arrays(const SummaryHead *head, int64 outcomes)
{
	SummaryHead *sized = state_new(&outcome_summary, state_size(outcomes));
	StateHeader header = sized->header;

	*sized = *head;
	sized->header = header;
	sized->outcomes = outcomes;
	return sized;
}

PG_FUNCTION_INFO_V1(envy_outcomes_step);
Datum
envy_outcomes_step(PG_FUNCTION_ARGS)
{
	SummaryHead *head = state_for_update(fcinfo, &outcome_summary);
	Vector utility;

	if (!head)
		head = state_new(&outcome_summary, state_size(0));
	if (!summary_accept_row(head, fcinfo))
		PG_RETURN_POINTER(head);
	if (!vector_read(&utility, PG_GETARG_DATUM(1), "utility"))
	{
		head->skipped++;
		PG_RETURN_POINTER(head);
	}
	check_utility(&utility, (int) head->outcomes);

	int outcome = read_outcome(PG_GETARG_INT64(2), utility.length);

	if (head->people == 0)
		head = with_arrays(head, utility.length);

	OutcomeArrays arrays = arrays_of(head);

	head->people++;
	arrays.holders[outcome]++;
	outcome_envy_add(&arrays.envy, utility.values, utility.length, utility.values[outcome],
	                 utility.magnitude, head->tolerance);
	PG_RETURN_POINTER(head);
}

static void *
merge(void *state, const void *other_state)
{
	SummaryHead *head = state;
	const SummaryHead *other = other_state;

	if (head->people == 0)
		head = with_arrays(head, other->outcomes);
	summary_merge_heads(head, other);

	OutcomeArrays into = arrays_of(head);
	OutcomeArrays from = arrays_of(other);

	for (int y = 0; y < other->outcomes; y++)
	{
		into.holders[y] += from.holders[y];
		into.envy.enviers[y] += from.envy.enviers[y];
		into.envy.sum[y] += from.envy.sum[y];
		into.envy.max[y] = fmax(into.envy.max[y], from.envy.max[y]);
	}
	return head;
}

PG_FUNCTION_INFO_V1(envy_outcomes_combine);
Datum
envy_outcomes_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &outcome_summary, merge);
}

static EnvyTotals
totals_of(const SummaryHead *head)
{
	OutcomeArrays arrays = arrays_of(head);
	EnvyTotals totals = {.people = head->people};

	for (int y = 0; y < head->outcomes; y++)
	{
		totals.envious_pairs += (PairCount) arrays.holders[y] * arrays.envy.enviers[y];
		totals.envy_sum += (double) arrays.holders[y] * arrays.envy.sum[y];
		if (arrays.holders[y] > 0 && arrays.envy.max[y] > totals.max_envy)
			totals.max_envy = arrays.envy.max[y];
	}
	return totals;
}

PG_FUNCTION_INFO_V1(envy_outcomes_final);
Datum
envy_outcomes_final(PG_FUNCTION_ARGS)
{
	const SummaryHead *head = state_read(fcinfo, 0, &outcome_summary);
	EnvyTotals totals = head ? totals_of(head) : (EnvyTotals){};

	return summary_record(fcinfo, head, envy_figures(&totals), totals.envious_pairs, "outcomes");
}
