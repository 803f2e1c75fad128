/* The progress of work_progress(), which other sessions read in pg_stat_activity. */
#ifndef ENVYFREE_PG_PROGRESS_H
#define ENVYFREE_PG_PROGRESS_H

/* Shows the session's own application name again. */
extern void progress_end(void);

#endif
