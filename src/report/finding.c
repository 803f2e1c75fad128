#include "postgres.h"

#include <math.h>

#include "report/finding.h"

static const char *const status_names[STATUS_COUNT] = {[STATUS_PASS] = "pass",
                                                       [STATUS_INCONCLUSIVE] = "inconclusive",
                                                       [STATUS_NO_DATA] = "no_data",
                                                       [STATUS_FAIL] = "fail"};

const char *
status_name(Status status)
{
	return status_names[status];
}

Status
status_from_name(const char *name)
{
	for (int status = 0; status < STATUS_COUNT; status++)
		if (status_names[status] && strcmp(name, status_names[status]) == 0)
			return status;
	return name[0] ? STATUS_UNKNOWN : STATUS_NONE;
}

Status
finding_judge(const FindingNumbers *numbers)
{
	Range allowed = numbers->allowed;
	Range interval = numbers->interval;

	if (isnan(allowed.low) && isnan(allowed.high))
		return STATUS_NONE;
	if (isnan(numbers->value))
		return STATUS_INCONCLUSIVE;

	/* No interval ever shrinks to 0, so this limit is about the people who were counted. */
	if (allowed.high == 0)
		return numbers->value == 0 ? STATUS_PASS : STATUS_FAIL;
	if (interval.high < allowed.low || interval.low > allowed.high)
		return STATUS_FAIL;
	if ((isnan(allowed.low) || interval.low >= allowed.low) &&
	    (isnan(allowed.high) || interval.high <= allowed.high))
		return STATUS_PASS;
	return STATUS_INCONCLUSIVE;
}
