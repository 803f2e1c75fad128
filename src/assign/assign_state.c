#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "assign/assign_state.h"
#include "core/base/magnitude.h"
#include "core/base/work.h"
#include "envy/row.h"
#include "pg/settings.h"

static int
value_count(const AssignState *state)
{
	return state->features + 2 * state->outcomes;
}

static size_t
entry_offset(const AssignState *state, int64 number)
{
	return sizeof(AssignState) + DOUBLEALIGN((size_t) state->options_size) +
	       number * (sizeof(AssignEntry) + value_count(state) * sizeof(double));
}

AssignEntry *
assign_state_entry(const AssignState *state, int64 number)
{
	return (AssignEntry *) ((char *) state + entry_offset(state, number));
}

static AssignEntry *
entry_at_rank(const AssignState *state, int rank)
{
	return assign_state_entry(state, assign_state_entry(state, rank)->ranked);
}

AssignState *
assign_state_new(const char *options)
{
	size_t size = strlen(options) + 1;
	AssignState *state = state_new(&assign_state_kind, sizeof(AssignState) + DOUBLEALIGN(size));

	state->options_size = (int32) size;
	memcpy(state->data, options, size);
	return state;
}

static int
compare_values(const double *a, const double *b, int count)
{
	for (int i = 0; i < count; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	return 0;
}

static void
check_count(int count)
{
	if (count > max_assign_people)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("an exact allocation takes at most %d distinct people", max_assign_people),
		        errhint("Raise envyfree.max_assign_people, use fewer rows with TABLESAMPLE, "
		                "or train a model with fit_ef_mixture."));
}

static AssignState *
add_values(AssignState *state, const double *values, int64 copies, int *number)
{
	int low = 0;
	int high = state->count;

	state->rows = state_add_counts(state->rows, copies);
	while (low < high)
	{
		int middle = low + (high - low) / 2;
		AssignEntry *entry = entry_at_rank(state, middle);
		int order = compare_values(values, entry->values, value_count(state));

		if (order == 0)
		{
			entry->copies += copies;
			*number = (int) assign_state_entry(state, middle)->ranked;
			return state;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	check_count(state->count + 1);
	state = state_reserve(state, entry_offset(state, state->count + 1));
	*number = state->count++;
	assign_state_entry(state, *number)->copies = copies;
	memcpy(assign_state_entry(state, *number)->values, values, value_count(state) * sizeof(double));
	for (int rank = *number; rank > low; rank--)
		assign_state_entry(state, rank)->ranked = assign_state_entry(state, rank - 1)->ranked;
	assign_state_entry(state, low)->ranked = *number;
	return state;
}

static void
take_shape(AssignState *state, FitShape shape)
{
	if (state->count == 0)
	{
		state->features = shape.features;
		state->outcomes = shape.outcomes;
	}
	fit_check_shape(shape, assign_state_shape(state));
}

/* Adding 0 turns -0 into 0, or the first to arrive would decide which is kept. */
static double *
append_values(double *values, const Vector *vector)
{
	for (int i = 0; i < vector->length; i++)
		*values++ = vector->values[i] + 0.0;
	return values;
}

AssignState *
assign_state_add(AssignState *state, const FitRow *row, int *number)
{
	double values[MAX_FEATURES + 2 * MAX_OUTCOMES];

	check_utility(&row->utility, state->outcomes);
	take_shape(state, fit_row_shape(row));
	append_values(append_values(append_values(values, &row->features), &row->utility), &row->loss);
	return add_values(state, values, 1, number);
}

void *
assign_state_merge(void *into, const void *other_state)
{
	AssignState *state = into;
	const AssignState *other = other_state;
	int64 skipped = state_add_counts(state->skipped, other->skipped);
	int number;

	if (state->count == 0)
		state = assign_state_new(other->data);
	state->skipped = skipped;
	if (other->count == 0)
		return state;
	take_shape(state, assign_state_shape(other));
	for (int i = 0; i < other->count; i++)
	{
		const AssignEntry *entry = assign_state_entry(other, i);

		CHECK_FOR_INTERRUPTS();
		state = add_values(state, entry->values, entry->copies, &number);
	}
	return state;
}

AssignProblem
assign_state_problem(const AssignState *state, double tolerance)
{
	check_count(state->count);

	Agent *agents = WORK_ALLOC(Agent, state->count);

	for (int rank = 0; rank < state->count; rank++)
	{
		const AssignEntry *entry = entry_at_rank(state, rank);
		const double *utility = entry->values + state->features;

		agents[rank] = (Agent){utility, utility + state->outcomes, entry->copies, rank};
	}
	return (AssignProblem){agents, state->count, state->count, state->outcomes, tolerance};
}

static bool
entries_are_valid(const AssignState *state)
{
	int64 uncounted = state->rows;

	for (int i = 0; i < state->count; i++)
	{
		const AssignEntry *entry = assign_state_entry(state, i);

		CHECK_FOR_INTERRUPTS();
		if (entry->copies < 1 || entry->copies > uncounted || entry->ranked < 0 ||
		    entry->ranked >= state->count ||
		    !isfinite(largest_magnitude(entry->values, value_count(state))))
			return false;
		uncounted -= entry->copies;
	}
	for (int rank = 1; rank < state->count; rank++)
		if (compare_values(entry_at_rank(state, rank - 1)->values,
		                   entry_at_rank(state, rank)->values, value_count(state)) >= 0)
			return false;
	return uncounted == 0;
}

static bool
assign_state_is_valid(const void *bytes, size_t size)
{
	const AssignState *state = bytes;
	bool has_shape = state->features >= 1 && state->features <= MAX_FEATURES &&
	                 state->outcomes >= 1 && state->outcomes <= MAX_OUTCOMES;
	bool is_empty = state->count == 0 && state->features == 0 && state->outcomes == 0;

	return (is_empty || (state->count > 0 && has_shape)) && state_count_is_valid(state->rows) &&
	       state_count_is_valid(state->skipped) && state->options_size >= 1 &&
	       entry_offset(state, state->count) <= size &&
	       state->data[state->options_size - 1] == '\0' &&
	       pg_verifymbstr(state->data, state->options_size - 1, true) && entries_are_valid(state);
}

const StateKind assign_state_kind = {STATE_TAG('n', 'b', 'r', 1), sizeof(AssignState),
                                     assign_state_is_valid};
STATE_REGISTER(assign_state_kind)
