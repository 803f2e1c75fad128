/* fit_ef_neighbors' transition, combine and final functions. */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/datum.h"

#include "assign/neighbors.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/options.h"

#define OPTIONS_POSITION 4

/* A state holds the options as text, which is safe to parse even if it was forged. */
typedef struct KnownOptions
{
	Datum jsonb;
	char *text;
} KnownOptions;

static NeighborsOptions
read_options(const Roster *roster)
{
	static const char *const keys[] = {"tolerance", "outcomes", "feature_names", NULL};
	Jsonb *jsonb = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(roster->data)));
	Options given = options_open(&jsonb->root, "options", keys);
	NeighborsOptions options = {
	    .tolerance = check_tolerance(options_number(&given, "tolerance", 0, -INFINITY, INFINITY)),
	    .names = {options_names(&given, "outcomes"), options_names(&given, "feature_names")}};

	model_check_names(&options.names, roster->outcomes, roster->features);
	return options;
}

/* Remembers the first row's, to save printing them for every row. */
static const char *
options_as_text(FunctionCallInfo fcinfo)
{
	if (PG_NARGS() <= OPTIONS_POSITION)
		return "{}";

	Jsonb *jsonb = PG_GETARG_JSONB_P(OPTIONS_POSITION);
	KnownOptions *known = fcinfo->flinfo->fn_extra;

	if (known && datum_image_eq(known->jsonb, PointerGetDatum(jsonb), false, -1))
		return known->text;

	char *text = JsonbToCString(NULL, &jsonb->root, 0);

	if (!known)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		known = palloc(sizeof(KnownOptions));
		*known = (KnownOptions){datumCopy(PointerGetDatum(jsonb), false, -1), pstrdup(text)};
		fcinfo->flinfo->fn_extra = known;
		MemoryContextSwitchTo(caller);
	}
	return text;
}

PG_FUNCTION_INFO_V1(fit_ef_neighbors_step);
Datum
fit_ef_neighbors_step(PG_FUNCTION_ARGS)
{
	Roster *roster = state_for_update(fcinfo, &roster_kind);
	bool has_null = false;
	Vector features;
	int entry;

	for (int i = 1; i < PG_NARGS(); i++)
		has_null |= PG_ARGISNULL(i);
	if (has_null || !vector_read_nullable(&features, PG_GETARG_DATUM(1), "features"))
	{
		roster = roster ? roster : roster_new("");
		roster->skipped = state_add_counts(roster->skipped, 1);
		return state_result(fcinfo, roster);
	}

	const char *options = options_as_text(fcinfo);
	bool is_first = !roster || roster->count == 0;

	if (is_first)
	{
		int64 skipped = roster ? roster->skipped : 0;

		roster = roster_new(options);
		roster->skipped = skipped;
	}
	else if (strcmp(options, roster->data) != 0)
		reject_changed_argument("options");
	roster = roster_add(roster, &features, PG_GETARG_DATUM(2), PG_GETARG_DATUM(3), &entry);

	/* Bad options are refused now, not after the scan. */
	if (is_first)
		read_options(roster);
	return state_result(fcinfo, roster);
}

PG_FUNCTION_INFO_V1(fit_ef_neighbors_combine);
Datum
fit_ef_neighbors_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &roster_kind, roster_merge);
}

PG_FUNCTION_INFO_V1(fit_ef_neighbors_final);
Datum
fit_ef_neighbors_final(PG_FUNCTION_ARGS)
{
	const Roster *roster = state_read(fcinfo, 0, &roster_kind);

	if (roster->count == 0)
	{
		notice_skipped_in_groups(fcinfo, roster->skipped);
		PG_RETURN_NULL();
	}

	Job job = job_begin();
	NeighborsOptions options = read_options(roster);
	Datum model = PointerGetDatum(neighbors_fit(roster, &options));

	MemoryContextSwitchTo(job.caller_memory);
	model = datumCopy(model, false, -1);
	job_end(&job);
	return model;
}
