/* Reports as one self-contained page. */
#ifndef ENVYFREE_RENDER_HTML_H
#define ENVYFREE_RENDER_HTML_H

#include "nodes/pg_list.h"

/* Takes a List of ReportViews. */
extern char *html_of_reports(List *reports);

#endif
