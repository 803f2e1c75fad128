/*
 * Progress follows the application name in pg_stat_activity, which needs no preloading. The setting
 * application_name stays as it is: the user's SQL, poolers and Citus all read it.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "utils/backend_status.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "core/base/work.h"
#include "pg/progress.h"

#define SHOWN_EVERY_MS 100

static bool is_shown;

/* False if the name leaves no room. It is never cut, since others find the session by it. */
static bool
show(const char *phase, double percent)
{
	char name[NAMEDATALEN];

	if (snprintf(name, sizeof(name), "%s [envyfree: %s%s%.0f%%]", application_name, phase,
	             phase[0] ? " " : "", percent) >= (int) sizeof(name))
		return false;
	pgstat_report_appname(name);
	is_shown = true;
	return true;
}

void
work_progress(const char *phase, double done, double total)
{
	static TimestampTz last_shown;

	work_check_interrupts();

	TimestampTz now = GetCurrentTimestamp();
	TimestampTz since = Max(last_shown, GetCurrentStatementStartTimestamp());
	double percent = total > 0 ? 100 * done / total : 0;

	if (IsParallelWorker() || !TimestampDifferenceExceeds(since, now, SHOWN_EVERY_MS))
		return;
	last_shown = now;
	if (!show(phase, percent))
		show("", percent);
}

void
progress_end(void)
{
	if (is_shown)
		pgstat_report_appname(application_name);
	is_shown = false;
}
