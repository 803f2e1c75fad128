/* The parts of a report's page. Each writes nothing when the report has nothing for it. */
#ifndef ENVYFREE_RENDER_HTML_PARTS_H
#define ENVYFREE_RENDER_HTML_PARTS_H

#include "render/plot.h"

extern void html_findings(Writer *page, const ReportView *report);
extern void html_subgroups(Writer *page, const ReportView *report);
extern void html_cutoffs(Writer *page, const ReportView *report);
extern void html_rates(Writer *page, const ReportView *report);
extern void html_heat_map(Writer *page, const ReportView *report);
extern void html_distribution(Writer *page, const ReportView *report);
extern void html_trends(Writer *page, const ReportView *report);

/* False if the finding keeps no groups' rates. */
extern bool html_group_trend(Plot *plot, const Finding *latest);

#endif
