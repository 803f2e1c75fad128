/* outcome_vector: a row for each (person, outcome) becomes a vector, placed by name. */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/memutils.h"

#include "pg/arguments.h"
#include "pg/dictionary.h"
#include "pg/hints.h"
#include "pg/packed.h"
#include "pg/settings.h"
#include "pg/state.h"
#include "pg/vector.h"
#include "reading/spelling.h"

/* After the values come the names, each ending in a zero. */
typedef struct VectorState
{
	StateHeader header;
	int64 skipped;
	int64 outcomes;  /* 0 until a row has a list of them */
	double missing;  /* NaN if not given */
	double values[]; /* NaN until given */
} VectorState;

/* The last `outcomes` argument, taken apart. */
typedef struct OutcomeList
{
	Datum array; /* as packed_argument() gave it */
	int count;
	const char **names; /* ends with NULL */
	Dictionary exact;
	Dictionary folded;
	int *folded_positions; /* -1 where several names fold alike */
	StringInfoData packed; /* as in a state */
	MemoryContext memory;
} OutcomeList;

static char *
names_of(const VectorState *state)
{
	return (char *) (state->values + state->outcomes);
}

static size_t
names_size(const VectorState *state)
{
	return (const char *) state + VARSIZE(state) - names_of(state);
}

static const char *
name_at(const VectorState *state, int position)
{
	const char *name = names_of(state);

	while (position-- > 0)
		name += strlen(name) + 1;
	return name;
}

static bool
is_valid(const void *bytes, size_t size)
{
	const VectorState *state = bytes;
	int64 names = 0;

	if (!state_count_is_valid(state->skipped) || state->outcomes < 0 ||
	    state->outcomes > MAX_FEATURES ||
	    size < sizeof(VectorState) + state->outcomes * sizeof(double))
		return false;
	for (size_t i = 0; i < names_size(state); i++)
		names += names_of(state)[i] == '\0';
	return names == state->outcomes;
}

static const StateKind vector_kind = {STATE_TAG('O', 'V', 'S', 1), sizeof(VectorState), is_valid};
STATE_REGISTER(vector_kind)

static void
parse_outcomes(FunctionCallInfo fcinfo, OutcomeList *list, Datum array)
{
	List *names = argument_names(fcinfo, 3, "outcomes", true);

	list->array = 0;
	MemoryContextReset(list->memory);

	MemoryContext caller = MemoryContextSwitchTo(list->memory);

	list->count = list_length(names);
	list->names = palloc0((list->count + 1) * sizeof(char *));
	list->exact = dictionary_new();
	list->folded = dictionary_new();
	list->folded_positions = palloc(list->count * sizeof(int));
	initStringInfo(&list->packed);
	for (int i = 0; i < list->count; i++)
	{
		const char *name = list_nth(names, i);
		const char *folded = fold_spelling(name);
		int known = list_length(list->folded.words);
		int number = dictionary_add(&list->folded, folded, (int) strlen(folded));

		list->folded_positions[number] = number == known ? i : -1;
		dictionary_add(&list->exact, name, (int) strlen(name));
		list->names[i] = llast(list->exact.words);
		appendBinaryStringInfo(&list->packed, name, (int) strlen(name) + 1);
	}
	list->array = datumCopy(array, false, -1);
	MemoryContextSwitchTo(caller);
}

static OutcomeList *
read_outcomes(FunctionCallInfo fcinfo)
{
	OutcomeList *list = fcinfo->flinfo->fn_extra;
	Datum array = packed_argument(fcinfo, 3);

	if (!list)
	{
		list = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(OutcomeList));
		list->memory =
		    AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "outcome names", ALLOCSET_SMALL_SIZES);
		fcinfo->flinfo->fn_extra = list;
	}
	if (!list->array || !datumIsEqual(array, list->array, false, -1))
		parse_outcomes(fcinfo, list, array);
	return list;
}

/* An exact match, else the only one in another letter case or with other outer spaces. */
static int
find_outcome(OutcomeList *list, const char *name)
{
	int position = dictionary_find(&list->exact, name, (int) strlen(name));

	if (position >= 0)
		return position;

	const char *folded = fold_spelling(name);
	int number = dictionary_find(&list->folded, folded, (int) strlen(folded));

	position = number < 0 ? -1 : list->folded_positions[number];
	if (position < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("outcome \"%s\" is not in outcomes", name),
		        errhint_known_names(name, list->names));
	return position;
}

/* Gives a state its list of outcomes, or checks that it has this one. */
static VectorState *
with_outcomes(VectorState *state, int64 outcomes, const char *names, size_t size, double missing)
{
	if (state->outcomes == 0)
	{
		int64 skipped = state->skipped;

		state = state_new(&vector_kind, sizeof(VectorState) + outcomes * sizeof(double) + size);
		state->skipped = skipped;
		state->outcomes = outcomes;
		state->missing = missing;
		for (int i = 0; i < outcomes; i++)
			state->values[i] = NAN;
		memcpy(names_of(state), names, size);
	}
	if (outcomes != state->outcomes || size != names_size(state) ||
	    memcmp(names, names_of(state), size) != 0)
		reject_changed_argument("outcomes");
	if (!float8_eq(missing, state->missing))
		reject_changed_argument("missing");
	return state;
}

static void
set_value(VectorState *state, int position, double value)
{
	if (!isnan(state->values[position]))
		ereport(
		    ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
		    errmsg("outcome \"%s\" appears more than once in a group", name_at(state, position)),
		    errhint("GROUP BY the person, and reduce repeated rows first, as with avg()."));
	state->values[position] = value;
}

static double
finite_argument(FunctionCallInfo fcinfo, int position, const char *name)
{
	double value = PG_GETARG_FLOAT8(position);

	if (!isfinite(value))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must be a finite number, but is %s", name, float8out_internal(value)),
		        errhint("Replace the value, or leave the row out."));
	return value;
}

/* (state, outcome, value, outcomes [, missing]) */
PG_FUNCTION_INFO_V1(outcome_vector_step);
Datum
outcome_vector_step(PG_FUNCTION_ARGS)
{
	VectorState *state = state_for_update(fcinfo, &vector_kind);

	if (!state)
		state = state_new(&vector_kind, sizeof(VectorState));
	state->skipped += PG_ARGISNULL(1) || PG_ARGISNULL(2) || PG_ARGISNULL(3);
	if (PG_ARGISNULL(3))
		PG_RETURN_POINTER(state);

	OutcomeList *list = read_outcomes(fcinfo);
	bool has_missing = PG_NARGS() > 4 && !PG_ARGISNULL(4);

	state = with_outcomes(state, list->count, list->packed.data, list->packed.len,
	                      has_missing ? finite_argument(fcinfo, 4, "missing") : NAN);
	if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2))
		set_value(state, find_outcome(list, text_to_cstring(PG_GETARG_TEXT_PP(1))),
		          finite_argument(fcinfo, 2, "value"));
	PG_RETURN_POINTER(state);
}

static void *
merge(void *into, const void *from)
{
	VectorState *state = into;
	const VectorState *other = from;

	state->skipped = state_add_counts(state->skipped, other->skipped);
	if (other->outcomes == 0)
		return state;
	state =
	    with_outcomes(state, other->outcomes, names_of(other), names_size(other), other->missing);
	for (int i = 0; i < other->outcomes; i++)
		if (!isnan(other->values[i]))
			set_value(state, i, other->values[i]);
	return state;
}

PG_FUNCTION_INFO_V1(outcome_vector_combine);
Datum
outcome_vector_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &vector_kind, merge);
}

/* Like other aggregates over nothing but NULLs, it then gives NULL. */
static bool
is_empty(const VectorState *state)
{
	for (int i = 0; i < state->outcomes; i++)
		if (!isnan(state->values[i]) || !isnan(state->missing))
			return false;
	return true;
}

PG_FUNCTION_INFO_V1(outcome_vector_final);
Datum
outcome_vector_final(PG_FUNCTION_ARGS)
{
	const VectorState *state = state_read(fcinfo, 0, &vector_kind);

	notice_skipped_in_groups(fcinfo, state->skipped);
	if (is_empty(state))
		PG_RETURN_NULL();

	ArrayType *array = vector_to_array(state->values, (int) state->outcomes);
	double *values = (double *) ARR_DATA_PTR(array);

	for (int i = 0; i < state->outcomes; i++)
	{
		if (isnan(values[i]))
			values[i] = state->missing;
		if (isnan(values[i]))
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			        errmsg("outcome \"%s\" has no value in a group", name_at(state, i)),
			        errhint("Give a value for absent outcomes as the fourth argument, missing."));
	}
	PG_RETURN_ARRAYTYPE_P(array);
}
