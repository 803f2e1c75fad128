#include "postgres.h"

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
