/* Reports as Markdown for a chat message or a ticket: short, and without tables. */
#ifndef ENVYFREE_RENDER_MARKDOWN_H
#define ENVYFREE_RENDER_MARKDOWN_H

#include "nodes/pg_list.h"

extern char *markdown_of_reports(List *reports);

#endif
