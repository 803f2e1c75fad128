/* fairness_report(): reads the spec, and runs its sections over one read of the source. */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/arguments.h"
#include "pg/hints.h"
#include "pg/job.h"
#include "pg/rescan.h"
#include "report/fields.h"
#include "report/naming.h"
#include "report/sections.h"
#include "report/timeline.h"

#define MAX_ABOUT_BYTES 10000

static const char *const spec_keys[] = {
    EACH_SECTION(SECTION_KEY) "name", "about", "preset", PERIOD_KEYS, SETTINGS_KEYS, NULL};

static const SectionSettings default_settings = {
    .min_people = 2, .max_skipped = 0.5, .confidence = DEFAULT_CONFIDENCE};

typedef struct Planned
{
	const ReportSection *section;
	SectionSettings settings;
	const void *plan;
	Jsonb *audited;
} Planned;

/* The shared code's errors name an argument, and this says whose. */
static void
name_the_section(void *section)
{
	errcontext("in spec.%s", ((const ReportSection *) section)->key);
}

static void
push_section_context(ErrorContextCallback *context, const ReportSection *section)
{
	*context = (ErrorContextCallback){error_context_stack, name_the_section, (void *) section};
	error_context_stack = context;
}

static void
copy_keys(JsonBuilder *json, const Spec *spec, const AuditedKey *keys)
{
	for (; keys->key; keys++)
	{
		JsonbValue *value = options_find(&spec->options, keys->key);

		if (!value)
			value = options_find(spec->outer, keys->key);
		if (value && keys->is_private)
			json_add_text(json, keys->key,
			              psprintf("%08x", (uint32) hash_text(field_text(value), 0)));
		else if (value)
			json_add_jsonb(json, keys->key, JsonbValueToJsonb(value));
	}
}

/* What a page needs to say what was audited. */
static Jsonb *
audited_keys(const Spec *spec, const ReportSection *section)
{
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	copy_keys(&json, spec, section->audited_keys);
	copy_keys(&json, spec, common_audited_keys);
	json_close_object(&json);
	return json_finish(&json);
}

/* Returns how many sections the spec has. */
static int
plan_sections(const Options *options, const Reading *reading, Spec *spec, Planned *planned)
{
	SectionSettings settings = settings_read(options, default_settings);
	ErrorContextCallback context;
	int count = 0;

	for (int i = 0; i < SECTION_COUNT; i++)
	{
		const ReportSection *section = report_sections[i];

		if (!options_section(options, section->key, section->known_keys, &spec->options))
			continue;
		push_section_context(&context, section);
		spec->settings = settings_read(&spec->options, settings);
		spec->reading = spec_reading(&spec->options, reading);
		planned[count++] =
		    (Planned){section, spec->settings, section->plan(spec), audited_keys(spec, section)};
		error_context_stack = context.previous;
	}
	if (count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("spec has no section"),
		        errhint("Give one or more of %s.",
		                quoted_names((const char *[]){EACH_SECTION(SECTION_KEY) NULL})));
	if (options_find(options, "preset") && !options_find(options, group_fairness_section.key))
		spec_reject(&(Spec){*options}, "preset", "needs the section group_fairness");
	return count;
}

static Jsonb *
read_about(const Options *options)
{
	Jsonb *about = spec_object(&(Spec){*options}, "about");

	if (about && VARSIZE(about) > MAX_ABOUT_BYTES)
		spec_reject(
		    &(Spec){*options}, "about",
		    psprintf("must be under %d bytes, since the findings keep it", MAX_ABOUT_BYTES));
	return about;
}

static void
run_section(const Planned *planned, Source *source, Reporter *reporter)
{
	ErrorContextCallback context;

	push_section_context(&context, planned->section);
	reporter->settings = planned->settings;
	reporter->audited = planned->audited;
	reporter->shows_small_groups = false;
	reporter->plan = planned->plan;
	reporter->report_nothing = planned->section->report_nothing;
	reporter->series_keys = dictionary_new();
	reporter->series = NIL;
	planned->section->run(planned->plan, source, reporter);
	timeline_end(reporter);
	error_context_stack = context.previous;
}

PG_FUNCTION_INFO_V1(fairness_report);
Datum
fairness_report(PG_FUNCTION_ARGS)
{
	ResultBuilder result;
	Planned planned[SECTION_COUNT];

	result_begin_set(&result, fcinfo);

	Job job = job_begin();
	Jsonb *json = DatumGetJsonbP(argument_required(fcinfo, 1, "spec"));
	Options options = options_open(&json->root, "spec", spec_keys);
	Source *source = source_open(argument_text(fcinfo, 0, "source"));
	/* Not the transaction's time: two runs in one transaction are still two runs. */
	TimestampTz now = GetCurrentTimestamp();
	const Periods *periods = periods_read(&options, source, now);
	Spec spec = {.source = source,
	             .outer = &options,
	             .periods = periods,
	             .columns = periods ? list_make1((void *) periods->time) : NIL};
	Reading *reading = spec_reading(&options, reading_begin(fcinfo, NO_ARGUMENT));
	int count = plan_sections(&options, reading, &spec, planned);
	Reporter reporter = {.result = &result,
	                     .name = options_text(&options, "name", default_report_name(source)),
	                     .source = source_identity(source),
	                     .rows = UNKNOWN_COUNT,
	                     .run_at = now,
	                     .periods = periods,
	                     .about = read_about(&options),
	                     .memory = job.memory,
	                     .finding_memory = AllocSetContextCreate(job.memory, "envyfree finding",
	                                                             ALLOCSET_DEFAULT_SIZES)};

	if (count > 1 || spec.reads_again)
		source_keep(source, spec.columns, RESCANS_IN_ONE_SNAPSHOT);
	for (int i = 0; i < count; i++)
		run_section(&planned[i], source, &reporter);
	reading_notify(reading);
	if (reporter.untimed > 0)
		ereport(NOTICE,
		        errmsg_plural("skipped %lld row without a time", "skipped %lld rows without a time",
		                      reporter.untimed, (long long) reporter.untimed));
	if (!spec.has_limit)
		ereport(NOTICE, errmsg("the spec sets no limit, so nothing was judged"),
		        errhint("Add one, such as min_ratio, max_risk or max_rate."));
	source_close(source);
	job_end(&job);
	return (Datum) 0;
}
