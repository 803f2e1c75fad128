/* Findings in plain words, for the page and for Markdown alike. */
#ifndef ENVYFREE_RENDER_WORDING_H
#define ENVYFREE_RENDER_WORDING_H

#include "render/report_view.h"

extern const char *status_word(Status status);
extern const char *verdict_word(Status worst);

/* " within site = north", " for class 2", or nothing. */
extern void write_scope(Writer *writer, const JsonbValue *subject);

/* "Demographic parity by race within site = north" */
extern void write_title(Writer *writer, const Finding *finding);

/* These write whole sentences. */
extern void write_gist(Writer *writer, const Finding *finding);    /* what its status rests on */
extern void write_meaning(Writer *writer, const Finding *finding); /* that, and its own figures */
extern void write_limit(Writer *writer, const Finding *finding);
extern void write_story(Writer *writer, const ReportView *report); /* its verdict, and since when */
extern void write_run(Writer *writer, const ReportView *report);
extern void write_record(Writer *writer, const ReportView *report); /* of all its runs */
extern void write_overview(Writer *writer, List *reports);

/* "95% interval 0.41 to 0.62", or NULL. */
extern char *interval_words(const Finding *finding);

extern void write_report_name(Writer *writer, const ReportView *report);
extern Status worst_of_reports(List *reports);

#endif
