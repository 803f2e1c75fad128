#include "postgres.h"

#include "utils/builtins.h"
#include "utils/datum.h"

#include "core/base/limits.h"
#include "pg/arguments.h"
#include "pg/packed.h"
#include "train/fit_input.h"

enum
{
	ARG_FEATURES = 1,
	ARG_UTILITY,
	ARG_LOSS,
	ARG_OPTIONS
};

/* The first row's options, kept to save printing them for every row. */
typedef struct KnownOptions
{
	Datum packed;
	char *text;
} KnownOptions;

static const char *
options_as_text(FunctionCallInfo fcinfo)
{
	Datum packed = packed_argument(fcinfo, ARG_OPTIONS);
	KnownOptions *known = fcinfo->flinfo->fn_extra;

	if (known && datumIsEqual(known->packed, packed, false, -1))
		return known->text;

	char *text = JsonbToCString(NULL, &DatumGetJsonbP(packed)->root, 0);

	if (!known)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		known = palloc(sizeof(KnownOptions));
		*known = (KnownOptions){datumCopy(packed, false, -1), pstrdup(text)};
		fcinfo->flinfo->fn_extra = known;
		MemoryContextSwitchTo(caller);
	}
	return text;
}

bool
fit_row_read_outcomes(FitRow *row, Datum utility, Datum loss)
{
	if (!vectors_read(&row->utility, utility, "utility", &row->loss, loss, "loss"))
		return false;
	vector_check_max_length(&row->utility, "utility", MAX_OUTCOMES);
	vector_check_length(&row->loss, "loss", row->utility.length, "utility has");
	return true;
}

bool
fit_row_read(FitRow *row, FunctionCallInfo fcinfo, bool allows_gaps)
{
	for (int i = ARG_FEATURES; i < PG_NARGS(); i++)
		if (PG_ARGISNULL(i))
			return false;
	if (allows_gaps)
		vector_read_with_gaps(&row->features, PG_GETARG_DATUM(ARG_FEATURES), "features");
	if ((!allows_gaps &&
	     !vector_read_nullable(&row->features, PG_GETARG_DATUM(ARG_FEATURES), "features")) ||
	    !fit_row_read_outcomes(row, PG_GETARG_DATUM(ARG_UTILITY), PG_GETARG_DATUM(ARG_LOSS)))
		return false;
	vector_check_max_length(&row->features, "features", MAX_FEATURES);
	row->options = PG_NARGS() > ARG_OPTIONS ? options_as_text(fcinfo) : "{}";
	return true;
}

void
fit_check_shape(FitShape shape, FitShape earlier)
{
	if (unlikely(shape.features != earlier.features || shape.outcomes != earlier.outcomes))
	{
		vector_check_length(&(Vector){.length = shape.features}, "features", earlier.features,
		                    "earlier rows have");
		vector_check_length(&(Vector){.length = shape.outcomes}, "utility", earlier.outcomes,
		                    "earlier rows have");
	}
	if (strcmp(shape.options, earlier.options) != 0)
		reject_changed_argument("options");
}

Jsonb *
fit_parse_options(const char *options)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(options)));
}
