/* fit_ef_neighbors' transition, combine and final functions. */
#include "postgres.h"

#include <math.h>

#include "assign/neighbors.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/options.h"

static NeighborsOptions
read_options(FitShape shape)
{
	static const char *const keys[] = {"tolerance", "outcomes", "feature_names", NULL};
	Options given = options_open(&fit_parse_options(shape.options)->root, "options", keys);
	NeighborsOptions options = {
	    .tolerance = check_tolerance(options_number(&given, "tolerance", 0, -INFINITY, INFINITY)),
	    .names = {options_names(&given, "outcomes"), options_names(&given, "feature_names")}};

	model_check_names(&options.names, shape.outcomes, shape.features);
	return options;
}

PG_FUNCTION_INFO_V1(fit_ef_neighbors_step);
Datum
fit_ef_neighbors_step(PG_FUNCTION_ARGS)
{
	AssignState *state = state_for_update(fcinfo, &assign_state_kind);
	FitRow row;
	int entry;

	if (!state)
		state = assign_state_new("");
	if (!fit_row_read(&row, fcinfo, false))
	{
		state->skipped = state_add_counts(state->skipped, 1);
		return state_result(fcinfo, state);
	}
	/* Bad options are refused now, not after the scan. */
	if (state->count == 0)
	{
		int64 skipped = state->skipped;

		read_options(fit_row_shape(&row));
		state = assign_state_new(row.options);
		state->skipped = skipped;
	}
	return state_result(fcinfo, assign_state_add(state, &row, &entry));
}

PG_FUNCTION_INFO_V1(fit_ef_neighbors_combine);
Datum
fit_ef_neighbors_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &assign_state_kind, assign_state_merge);
}

PG_FUNCTION_INFO_V1(fit_ef_neighbors_final);
Datum
fit_ef_neighbors_final(PG_FUNCTION_ARGS)
{
	const AssignState *state = state_read(fcinfo, 0, &assign_state_kind);

	if (state->count == 0)
	{
		notice_skipped_in_groups(fcinfo, state->skipped);
		PG_RETURN_NULL();
	}

	Job job = job_begin();
	NeighborsOptions options = read_options(assign_state_shape(state));

	return job_end_with(&job, neighbors_fit(state, &options));
}
