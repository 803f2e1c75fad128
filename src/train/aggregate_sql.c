/* fit_ef_mixture's transition, combine and final functions. */
#include "postgres.h"

#include "core/base/limits.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "train/fit.h"

static FitOptions
read_options(FitShape shape)
{
	return fit_options_read(fit_parse_options(shape.options), shape.features, shape.outcomes);
}

PG_FUNCTION_INFO_V1(fit_ef_mixture_step);
Datum
fit_ef_mixture_step(PG_FUNCTION_ARGS)
{
	Sample *sample = state_for_update(fcinfo, &sample_kind);
	FitRow row;

	if (!sample)
		sample = state_new(&sample_kind, sizeof(Sample));
	if (!fit_row_read(&row, fcinfo))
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
	return state_result(fcinfo, sample_add(sample, values));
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
	if (sample->rows == 0 || sample->used == 0)
	{
		notice_skipped_in_groups(fcinfo, sample->skipped);
		PG_RETURN_NULL();
	}

	Job job = job_begin();
	FitOptions options = read_options(sample_shape(sample));

	return job_end_with(&job, fit_sample(sample, &options));
}
