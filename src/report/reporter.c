#include "postgres.h"

#include <math.h>

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/rescan.h"
#include "report/reporter.h"

bool
reporter_count(Reporter *reporter, int64 people, int64 skipped)
{
	if (reporter->rows != UNKNOWN_COUNT && reporter->rows != people + skipped)
		reject_changed_source();
	reporter->rows = people + skipped;
	reporter->skipped = skipped;
	reporter->shortage = NULL;
	if (skipped > 0 &&
	    (double) skipped / (double) (people + skipped) > reporter->settings.max_skipped)
		reporter->shortage = psprintf("%lld of %lld rows have a NULL, which is over max_skipped",
		                              (long long) skipped, (long long) people + skipped);
	else if (people < reporter->settings.min_people)
		reporter->shortage =
		    psprintf("it takes %lld people, and the source has %lld",
		             (long long) reporter->settings.min_people, (long long) people);
	return reporter->shortage == NULL;
}

Draft
draft_begin(const Reporter *reporter, const char *measure, int64 people)
{
	Draft draft = {measure,
	               {reporter->run_at, people, reporter->skipped, NAN, {NAN, NAN}, {NAN, NAN}},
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

void
draft_end(const Reporter *reporter, Draft *draft)
{
	const FindingNumbers *numbers = &draft->numbers;
	ResultBuilder *result = reporter->result;
	Status status = draft->lacks_data ? STATUS_NO_DATA : finding_judge(numbers);

	if (reporter->shortage && (draft->is_headline || status != STATUS_NONE))
	{
		status = STATUS_NO_DATA;
		draft->note = reporter->shortage;
	}
	if (draft->is_headline)
		json_add_text(&draft->detail, "source", reporter->source);
	if (draft->note)
		json_add_text(&draft->detail, "note", draft->note);
	json_close_object(&draft->subject);
	json_close_object(&draft->detail);

	result_add_text(result, reporter->name);
	result_add_datum(result, TimestampTzGetDatum(numbers->run_at));
	result_add_text(result, draft->measure);
	result_add_pointer(result, json_finish(&draft->subject));
	result_add_integer(result, numbers->people);
	result_add_integer(result, numbers->skipped);
	result_add_float(result, numbers->value);
	result_add_interval(result, numbers->interval);
	result_add_interval(result, numbers->allowed);
	result_add_text(result, status_name(status));
	result_add_pointer(result, json_finish(&draft->detail));
	result_end_row(result);

	MemoryContextSwitchTo(draft->caller_memory);
	MemoryContextReset(reporter->finding_memory);
}
