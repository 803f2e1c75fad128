/* Writing words for the page and for Markdown alike, so that users' text stays text in both. */
#ifndef ENVYFREE_REPORT_WRITER_H
#define ENVYFREE_REPORT_WRITER_H

#include "lib/stringinfo.h"
#include "utils/jsonb.h"

/*
 * Our own words mean nothing special in either format. All others go through add_name(), which
 * gets them in the server's encoding, with no control characters or direction marks.
 */
typedef struct Writer
{
	StringInfoData text;
	void (*add_name)(StringInfo text, const char *name);
	const char *fact_marks[2]; /* before and after the label of a fact */
} Writer;

#define write_text(writer, ...) appendStringInfo(&(writer)->text, __VA_ARGS__)
extern void write_name(Writer *writer, const char *name);

/* Starts an entry in the list of what was audited. */
extern void write_fact(Writer *writer, const char *label);

/* Any JSON value in words: a name, a list, or a group with its keys. */
extern void write_value(Writer *writer, const JsonbValue *value);

/* A group's "Asian / female", or with keys "race = Asian, sex = female". */
extern void write_group(Writer *writer, const JsonbValue *group, bool with_keys);

/* A group's "race and sex". */
extern void write_group_keys(Writer *writer, const JsonbValue *group);

/* A JSON array of names, with `joint` between them. */
extern void write_names(Writer *writer, const JsonbValue *names, const char *joint);

#endif
