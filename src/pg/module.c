#include "postgres.h"

#include "fmgr.h"
#include "utils/resowner.h"

#include "core/lp/lp.h"
#include "pg/progress.h"
#include "pg/settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

/* After an error PostgreSQL frees our memory contexts. These two live outside them. */
static void
clean_up_after_error(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *unused)
{
	if (is_commit)
		return;
	progress_end();
	lp_abandon();
}

void
_PG_init(void)
{
	settings_define();
	RegisterResourceReleaseCallback(clean_up_after_error, NULL);
}
