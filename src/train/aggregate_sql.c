/* fit_ef_mixture's transition, combine and final functions. */
#include "postgres.h"

#include <math.h>

#include "core/base/limits.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "train/fit.h"

static FitOptions
read_options(FitShape shape)
{
	static const char *const keys[] = {FIT_KEYS,   GOAL_KEYS,       "seed",
	                                   "max_rows", "feature_names", NULL};
	Options given = options_open(&fit_parse_options(shape.options)->root, "options", keys);
	FitOptions options = fit_options_read(&given, false);

	fit_options_take_shape(&options, &given, shape.features, shape.outcomes);
	return options;
}

PG_FUNCTION_INFO_V1(fit_ef_mixture_step);
Datum
fit_ef_mixture_step(PG_FUNCTION_ARGS)
{
	Sample *sample = state_for_update(fcinfo, &sample_kind);
	FitRow row;

	if (!sample)
		sample = state_new(&sample_kind, sizeof(Sample));
	if (!fit_row_read(&row, fcinfo, true))
	{
		sample->skipped = state_add_counts(sample->skipped, 1);
		return state_result(fcinfo, sample);
	}
	/* Bad options are refused now, not after the scan. */
	if (unlikely(sample->rows == 0))
	{
		FitOptions options = read_options(fit_row_shape(&row));

		sample = sample_start(sample, fit_row_shape(&row), options.max_rows, options.seed);
	}
	fit_check_shape(fit_row_shape(&row), sample_shape(sample));

	double values[MAX_FEATURES + 2 * MAX_OUTCOMES];
	double *utility = values + sample->features;

	memcpy(values, row.features.values, sample->features * sizeof(double));
	memcpy(utility, row.utility.values, sample->outcomes * sizeof(double));
	memcpy(utility + sample->outcomes, row.loss.values, sample->outcomes * sizeof(double));
	return state_result(fcinfo, sample_add(sample, values, NAN));
}

PG_FUNCTION_INFO_V1(fit_ef_mixture_combine);
Datum
fit_ef_mixture_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &sample_kind, sample_merge);
}

PG_FUNCTION_INFO_V1(fit_ef_mixture_final);
Datum
fit_ef_mixture_final(PG_FUNCTION_ARGS)
{
	const Sample *sample = state_read(fcinfo, 0, &sample_kind);

	if (!sample)
		PG_RETURN_NULL();
	notice_skipped_in_groups(fcinfo, sample->skipped);
	if (sample->rows == 0 || sample->used == 0)
		PG_RETURN_NULL();

	Job job = job_begin();
	FitOptions options = read_options(sample_shape(sample));
	FitData data = {.roles = {NO_COLUMN, NO_COLUMN},
	                .categories = WORK_ALLOC(int, sample->features),
	                .details = options.names};

	data.people = sample_draw(sample, options.copies_are_people, &data.counts);
	notice_copies(data.counts.copies);
	return job_end_with(&job, fit_model(&data, &options));
}
