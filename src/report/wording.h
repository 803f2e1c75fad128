/* Findings in plain words, for the page and for Markdown alike. */
#ifndef ENVYFREE_REPORT_WORDING_H
#define ENVYFREE_REPORT_WORDING_H

#include "lib/stringinfo.h"

#include "report/digest.h"

/*
 * Our own words mean nothing special in either format. All others go through add_name(), which
 * gets them in the server's encoding, with no control characters or direction marks.
 */
typedef struct Writer
{
	StringInfoData text;
	void (*add_name)(StringInfo text, const char *name);
} Writer;

#define write_text(writer, ...) appendStringInfo(&(writer)->text, __VA_ARGS__)
extern void write_name(Writer *writer, const char *name);

extern const char *status_word(Status status);
extern const char *verdict_word(Status worst);

/* A group's "Asian / female", or with keys "race = Asian, sex = female". */
extern void write_group(Writer *writer, const JsonbValue *group, bool with_keys);

/* A group's "race and sex". */
extern void write_group_keys(Writer *writer, const JsonbValue *group);

/* " within site = north", " for class 2", or nothing. */
extern void write_scope(Writer *writer, const JsonbValue *subject);

/* "Demographic parity by race within site = north" */
extern void write_title(Writer *writer, const Finding *finding);

/* These write whole sentences. */
extern void write_meaning(Writer *writer, const Finding *finding);
extern void write_limit(Writer *writer, const Finding *finding);
extern void write_verdict(Writer *writer, const Run *run);
extern void write_run(Writer *writer, const Report *report);
extern void write_record(Writer *writer, const Report *report); /* of all its runs */
extern void write_overview(Writer *writer, List *reports);

/* "95% interval 0.41 to 0.62", or NULL. */
extern char *interval_words(const Finding *finding);

extern void write_report_name(Writer *writer, const Report *report);
extern Status worst_of_reports(List *reports);

#endif
