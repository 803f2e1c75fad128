#include "postgres.h"

#include <math.h>

#include "utils/fmgrprotos.h"
#include "utils/memutils.h"

#include "core/base/work.h"
#include "core/groups/rate_gaps.h"
#include "pg/text.h"
#include "report/format.h"
#include "report/reporter.h"

/* A share that must stay low, from period to period. */
typedef struct ShareSeries
{
	Monitor monitor;
	double clean_trials; /* since it was last above a limit of 0 */
} ShareSeries;

bool
reporter_count(Reporter *reporter, int64 people, int64 skipped)
{
	reporter->people = people;
	reporter->skipped = skipped;
	reporter->shortage = reporter->feed_fault;
	if (reporter->shortage)
		return false;
	if (skipped > 0 &&
	    (double) skipped / (double) (people + skipped) > reporter->settings.max_skipped)
		reporter->shortage = psprintf("%s of %s rows lack a value that it needs",
		                              format_count(skipped), format_count(people + skipped));
	else if (people < reporter->settings.min_people)
		reporter->shortage = psprintf(
		    "it takes %s people, and the %s has %s", format_count(reporter->settings.min_people),
		    reporter->periods ? "period" : "source", format_count(people));
	return reporter->shortage == NULL;
}

void *
reporter_series(Reporter *reporter, const void *key, size_t key_size, size_t size)
{
	char *full_key = palloc(sizeof(size) + key_size);

	memcpy(full_key, &size, sizeof(size));
	memcpy(full_key + sizeof(size), key, key_size);

	int number = dictionary_add(&reporter->series_keys, full_key, (int) (sizeof(size) + key_size));

	pfree(full_key);
	if (number == list_length(reporter->series))
	{
		MemoryContext caller = MemoryContextSwitchTo(reporter->memory);

		reporter->series = lappend(reporter->series, work_alloc(1, size));
		MemoryContextSwitchTo(caller);
	}
	return list_nth(reporter->series, number);
}

Draft
draft_begin(const Reporter *reporter, const char *measure, int64 people)
{
	Draft draft = {measure,
	               {reporter->run_at, people, reporter->skipped, NAN, {NAN, NAN}, {NAN, NAN}},
	               .fewest = (double) people,
	               .since = reporter->period,
	               .caller_memory = MemoryContextSwitchTo(reporter->finding_memory)};

	json_open_object(&draft.subject, NULL);
	json_open_object(&draft.detail, NULL);
	json_add_number(&draft.detail, "confidence", reporter->settings.confidence);
	return draft;
}

void
draft_add_attributes(Draft *draft, List *names)
{
	ListCell *cell;

	json_open_array(&draft->subject, "attributes");
	foreach (cell, names)
		json_add_text(&draft->subject, NULL, lfirst(cell));
	json_close_array(&draft->subject);
}

static bool
has_limit(const Draft *draft)
{
	return !isnan(draft->numbers.allowed.low) || !isnan(draft->numbers.allowed.high);
}

const char *
draft_shortage(const Reporter *reporter, const Draft *draft)
{
	if (!draft->is_headline && !has_limit(draft))
		return NULL;
	if (reporter->shortage || draft->shortage)
		return reporter->shortage ? reporter->shortage : draft->shortage;
	if (draft->numbers.allowed.low == 0 || (draft->numbers.allowed.high == 1 && !draft->is_amount))
		return "no value could be outside this limit";
	return NULL;
}

void
draft_open_breach(const Reporter *reporter, Draft *draft, const Evidence *alarm, GapForm form)
{
	draft->since = alarm->since;
	json_open_object(&draft->detail, "breach");
	json_add_text(&draft->detail, "since", periods_name(reporter->periods, alarm->since));
	json_add_number(&draft->detail, "value",
	                gap_shown((Parity){parity_value(alarm->total, form)}, form).value);
}

/* No interval ever shrinks to 0, so this limit is about the people who were counted. */
static Status
judge_zero_limit(Draft *draft, double *clean_trials)
{
	*clean_trials = draft->numbers.value > 0 ? 0 : *clean_trials + draft->trials;
	if (draft->numbers.value > 0)
		return STATUS_FAIL;
	if (draft->is_estimate)
	{
		add_note(&draft->note, "an estimate cannot pass a limit of zero");
		return STATUS_INCONCLUSIVE;
	}
	if (*clean_trials >= MIN_GROUP_PEOPLE)
		return STATUS_PASS;
	add_note(&draft->note, "there are too few people to pass a limit of zero");
	return STATUS_INCONCLUSIVE;
}

static Status
monitor_share(const Reporter *reporter, Draft *draft, Monitor *monitor)
{
	const FindingNumbers *numbers = &draft->numbers;
	MonitorRule rule = {FORM_DIFFERENCE, -numbers->allowed.high, false,
	                    1 - reporter->settings.confidence, periods_per_year(reporter->periods)};

	if (!isnan(numbers->value))
		monitor_add(monitor, &rule, pair_for_single_rate(numbers->value, draft->trials),
		            reporter->period);
	if (!monitor->is_failing)
		return monitor->is_passing && numbers->interval.low <= numbers->allowed.high
		           ? STATUS_PASS
		           : STATUS_INCONCLUSIVE;
	draft_open_breach(reporter, draft, &monitor->alarm, FORM_DIFFERENCE);
	json_close_object(&draft->detail);
	return STATUS_FAIL;
}

/* A section's measures have different subjects, so the subject alone names a series. */
static Status
judge_share(Reporter *reporter, Draft *draft, const Jsonb *subject)
{
	const FindingNumbers *numbers = &draft->numbers;
	ShareSeries alone = {};

	if (!has_limit(draft))
		return STATUS_NONE;

	ShareSeries *series = reporter->periods ? reporter_series(reporter, subject, VARSIZE(subject),
	                                                          sizeof(ShareSeries))
	                                        : &alone;

	if (numbers->allowed.high == 0)
		return isnan(numbers->value) ? STATUS_INCONCLUSIVE
		                             : judge_zero_limit(draft, &series->clean_trials);
	if (reporter->periods)
		return monitor_share(reporter, draft, &series->monitor);
	if (numbers->interval.low > numbers->allowed.high)
		return STATUS_FAIL;
	return numbers->interval.high <= numbers->allowed.high ? STATUS_PASS : STATUS_INCONCLUSIVE;
}

static Datum
with_period(const Reporter *reporter, Jsonb *subject)
{
	JsonBuilder period = {};

	if (!reporter->periods)
		return JsonbPGetDatum(subject);
	json_open_object(&period, NULL);
	json_add_text(&period, "period", periods_name(reporter->periods, reporter->period));
	json_close_object(&period);
	return DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(subject),
	                           JsonbPGetDatum(json_finish(&period)));
}

static Jsonb *
finish_detail(const Reporter *reporter, Draft *draft)
{
	if (draft->is_headline)
		json_add_text(&draft->detail, "source", reporter->source);
	if (draft->is_headline && !draft->is_of_stratum)
	{
		json_add_jsonb(&draft->detail, "audited", reporter->audited);
		if (reporter->about)
			json_add_jsonb(&draft->detail, "about", reporter->about);
	}
	if (is_too_few_to_show(draft->fewest))
		json_add_boolean(&draft->detail, "withheld", !reporter->shows_small_groups);
	if (draft->note)
		json_add_text(&draft->detail, "note", draft->note);
	json_close_object(&draft->detail);
	return json_finish(&draft->detail);
}

void
draft_end(Reporter *reporter, Draft *draft)
{
	const FindingNumbers *numbers = &draft->numbers;
	ResultBuilder *result = reporter->result;
	const char *shortage = draft_shortage(reporter, draft);

	json_close_object(&draft->subject);

	Jsonb *subject = json_finish(&draft->subject);

	if (shortage)
	{
		draft->status = STATUS_NO_DATA;
		draft->note = shortage;
	}
	else if (!draft->is_judged)
		draft->status = judge_share(reporter, draft, subject);
	if (draft->status == STATUS_FAIL && draft->note_if_failed)
		add_note(&draft->note, draft->note_if_failed);

	result_add_text(result, reporter->name);
	result_add_datum(result, TimestampTzGetDatum(numbers->run_at));
	result_add_text(result, draft->measure);
	result_add_datum(result, with_period(reporter, subject));
	result_add_integer(result, numbers->people);
	result_add_integer(result, numbers->skipped);
	result_add_float(result, numbers->value);
	result_add_interval(result, numbers->interval);
	result_add_interval(result, numbers->allowed);
	result_add_text(result, status_name(draft->status));
	result_add_pointer(result, finish_detail(reporter, draft));
	result_end_row(result);

	MemoryContextSwitchTo(draft->caller_memory);
	MemoryContextReset(reporter->finding_memory);
}
