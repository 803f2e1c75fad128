/* Running the user's SQL so that it cannot write. */
#ifndef ENVYFREE_PG_READ_ONLY_H
#define ENVYFREE_PG_READ_ONLY_H

/* Planning needs it too: the planner calls functions whose arguments are constant. */
extern void run_read_only(void (*work)(void *context), void *context);

#endif
