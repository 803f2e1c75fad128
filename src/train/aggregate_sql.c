/* fit_ef_mixture's transition, combine and final functions. */
#include "postgres.h"

#include "utils/builtins.h"

#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/settings.h"
#include "pg/vector.h"
#include "train/fit.h"

#define OPTIONS_POSITION 4

static Jsonb *
parse_options(const char *text)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
}

/* `packed` is the options as they came, or NULL. Bad ones are refused now, not after the scan. */
static Sample *
start(const Sample *sample, int features, int outcomes, struct varlena *packed)
{
	Jsonb *jsonb = packed ? DatumGetJsonbP(PointerGetDatum(packed)) : parse_options("{}");
	FitOptions options = fit_options_read(jsonb, features, outcomes);

	return sample_start(sample,
	                    &(SampleSetup){.features = features,
	                                   .outcomes = outcomes,
	                                   .max_rows = options.max_rows,
	                                   .seed = options.seed,
	                                   .options_key = packed ? VARDATA_ANY(packed) : "",
	                                   .options_key_size = packed ? VARSIZE_ANY_EXHDR(packed) : 0,
	                                   .options_text = JsonbToCString(NULL, &jsonb->root, 0)});
}

static Sample *
skip(Sample *sample)
{
	if (!sample)
		sample = state_new(&sample_kind, sizeof(Sample));
	sample->skipped = state_add_counts(sample->skipped, 1);
	return sample;
}

PG_FUNCTION_INFO_V1(fit_ef_mixture_step);
Datum
fit_ef_mixture_step(PG_FUNCTION_ARGS)
{
	Sample *sample = state_for_update(fcinfo, &sample_kind);
	Vector features;
	Vector utility;
	Vector loss;

	for (int i = 1; i < PG_NARGS(); i++)
		if (PG_ARGISNULL(i))
			return state_result(fcinfo, skip(sample));
	if (!vector_read_nullable(&features, PG_GETARG_DATUM(1), "features"))
		return state_result(fcinfo, skip(sample));
	vector_read(&utility, PG_GETARG_DATUM(2), "utility");
	vector_read(&loss, PG_GETARG_DATUM(3), "loss");
	vector_check_length(&loss, "loss", utility.length, "utility has");

	struct varlena *options =
	    PG_NARGS() > OPTIONS_POSITION ? PG_GETARG_VARLENA_PP(OPTIONS_POSITION) : NULL;

	if (unlikely(!sample || sample->rows == 0))
	{
		vector_check_max_length(&features, "features", MAX_FEATURES);
		vector_check_max_length(&utility, "utility", MAX_OUTCOMES);
		sample = start(sample, features.length, utility.length, options);
	}
	sample_check_shape(sample, &features, &utility);
	if (options)
		sample_check_options(sample, VARDATA_ANY(options), VARSIZE_ANY_EXHDR(options));
	return state_result(fcinfo, sample_add(sample, features.values, utility.values, loss.values));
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
	FitOptions options = fit_options_read(parse_options(sample_options_text(sample)),
	                                      sample->features, sample->outcomes);
	const Model *model = fit_sample(sample, &options);
	Model *result =
	    memcpy(MemoryContextAlloc(job.caller_memory, VARSIZE(model)), model, VARSIZE(model));

	job_end(&job);
	PG_RETURN_POINTER(result);
}
