#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "assign/roster.h"
#include "base/magnitude.h"
#include "base/work.h"
#include "envy/row.h"
#include "pg/arguments.h"
#include "pg/settings.h"

static int
value_count(const Roster *roster)
{
	return roster->features + 2 * roster->outcomes;
}

static size_t
entry_offset(const Roster *roster, int64 number)
{
	return sizeof(Roster) + DOUBLEALIGN((size_t) roster->options_size) +
	       number * (sizeof(RosterEntry) + value_count(roster) * sizeof(double));
}

RosterEntry *
roster_entry(const Roster *roster, int64 number)
{
	return (RosterEntry *) ((char *) roster + entry_offset(roster, number));
}

static RosterEntry *
entry_at_rank(const Roster *roster, int rank)
{
	return roster_entry(roster, roster_entry(roster, rank)->ranked);
}

Roster *
roster_new(const char *options)
{
	size_t size = strlen(options) + 1;
	Roster *roster = state_new(&roster_kind, sizeof(Roster) + DOUBLEALIGN(size));

	roster->options_size = (int32) size;
	memcpy(roster->data, options, size);
	return roster;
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

static Roster *
add_values(Roster *roster, const double *values, int64 copies, int *number)
{
	int low = 0;
	int high = roster->count;

	roster->rows = state_add_counts(roster->rows, copies);
	while (low < high)
	{
		int middle = low + (high - low) / 2;
		RosterEntry *entry = entry_at_rank(roster, middle);
		int order = compare_values(values, entry->values, value_count(roster));

		if (order == 0)
		{
			entry->copies += copies;
			*number = (int) roster_entry(roster, middle)->ranked;
			return roster;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	check_count(roster->count + 1);
	roster = state_reserve(roster, entry_offset(roster, roster->count + 1));
	*number = roster->count++;
	roster_entry(roster, *number)->copies = copies;
	memcpy(roster_entry(roster, *number)->values, values, value_count(roster) * sizeof(double));
	for (int rank = *number; rank > low; rank--)
		roster_entry(roster, rank)->ranked = roster_entry(roster, rank - 1)->ranked;
	roster_entry(roster, low)->ranked = *number;
	return roster;
}

static void
take_shape(Roster *roster, int features, int outcomes)
{
	if (roster->count == 0)
	{
		roster->features = features;
		roster->outcomes = outcomes;
	}
	vector_check_length(&(Vector){.length = features}, "features", roster->features,
	                    "earlier rows have");
	vector_check_length(&(Vector){.length = outcomes}, "utility", roster->outcomes,
	                    "earlier rows have");
}

/* Adding 0 turns -0 into 0, or the first to arrive would decide which is kept. */
static double *
append_values(double *values, const Vector *vector)
{
	for (int i = 0; i < vector->length; i++)
		*values++ = vector->values[i] + 0.0;
	return values;
}

Roster *
roster_add(Roster *roster, const Vector *features, Datum utility_array, Datum loss_array,
           int *number)
{
	double values[MAX_FEATURES + 2 * MAX_OUTCOMES];
	double *end = values;
	Vector utility;
	Vector loss;

	read_utility(&utility, utility_array, roster->outcomes);
	vector_read(&loss, loss_array, "loss");
	vector_check_length(&loss, "loss", utility.length, "utility has");
	if (features)
	{
		vector_check_max_length(features, "features", MAX_FEATURES);
		end = append_values(values, features);
	}
	take_shape(roster, (int) (end - values), utility.length);
	append_values(append_values(end, &utility), &loss);
	return add_values(roster, values, 1, number);
}

void *
roster_merge(void *state, const void *other_state)
{
	Roster *roster = state;
	const Roster *other = other_state;
	int64 skipped = state_add_counts(roster->skipped, other->skipped);
	int number;

	if (roster->count == 0)
		roster = roster_new(other->data);
	roster->skipped = skipped;
	if (other->count == 0)
		return roster;
	if (strcmp(roster->data, other->data) != 0)
		reject_changed_argument("options");
	take_shape(roster, other->features, other->outcomes);
	for (int i = 0; i < other->count; i++)
	{
		const RosterEntry *entry = roster_entry(other, i);

		CHECK_FOR_INTERRUPTS();
		roster = add_values(roster, entry->values, entry->copies, &number);
	}
	return roster;
}

AssignProblem
roster_problem(const Roster *roster, double tolerance)
{
	check_count(roster->count);

	Claimant *claimants = WORK_ALLOC(Claimant, roster->count);

	for (int rank = 0; rank < roster->count; rank++)
	{
		const RosterEntry *entry = entry_at_rank(roster, rank);
		const double *utility = entry->values + roster->features;

		claimants[rank] = (Claimant){utility, utility + roster->outcomes, entry->copies, rank};
	}
	return (AssignProblem){claimants, roster->count, roster->count, roster->outcomes, tolerance};
}

static bool
entries_are_valid(const Roster *roster)
{
	int64 uncounted = roster->rows;

	for (int i = 0; i < roster->count; i++)
	{
		const RosterEntry *entry = roster_entry(roster, i);

		CHECK_FOR_INTERRUPTS();
		if (entry->copies < 1 || entry->copies > uncounted || entry->ranked < 0 ||
		    entry->ranked >= roster->count ||
		    !isfinite(largest_magnitude(entry->values, value_count(roster))))
			return false;
		uncounted -= entry->copies;
	}
	for (int rank = 1; rank < roster->count; rank++)
		if (compare_values(entry_at_rank(roster, rank - 1)->values,
		                   entry_at_rank(roster, rank)->values, value_count(roster)) >= 0)
			return false;
	return uncounted == 0;
}

static bool
roster_is_valid(const void *state, size_t size)
{
	const Roster *roster = state;
	bool has_shape = roster->features >= 1 && roster->features <= MAX_FEATURES &&
	                 roster->outcomes >= 1 && roster->outcomes <= MAX_OUTCOMES;
	bool is_empty = roster->count == 0 && roster->features == 0 && roster->outcomes == 0;

	return (is_empty || (roster->count > 0 && has_shape)) && state_count_is_valid(roster->rows) &&
	       state_count_is_valid(roster->skipped) && roster->options_size >= 1 &&
	       entry_offset(roster, roster->count) <= size &&
	       roster->data[roster->options_size - 1] == '\0' &&
	       pg_verifymbstr(roster->data, roster->options_size - 1, true) &&
	       entries_are_valid(roster);
}

const StateKind roster_kind = {STATE_TAG('n', 'b', 'r', 1), sizeof(Roster), roster_is_valid};
STATE_REGISTER(roster_kind)
