/* What a section of a report provides, and how it reads its part of the spec. */
#ifndef ENVYFREE_REPORT_SECTION_H
#define ENVYFREE_REPORT_SECTION_H

#include "pg/options.h"
#include "reading/reading.h"
#include "report/measures.h"
#include "report/reporter.h"

/* The keys that the spec and each section take. */
#define SETTINGS_KEYS "min_people", "max_skipped", "confidence", "unknown"

/* A section of the spec, and the columns that the report needs so far. */
typedef struct Spec
{
	Options options;
	SectionSettings settings;
	Reading *reading; /* with the section's unknown words */
	const Source *source;
	const Options *outer;   /* the whole spec */
	const Periods *periods; /* or NULL */
	List *columns;
	bool has_limit;
	bool reads_again; /* a section may scan the source more than once */
} Spec;

/* A key of the spec that the findings keep, so that a page can say what was audited. */
typedef struct AuditedKey
{
	const char *key;
	const char *label; /* in a reader's words */
	bool is_described; /* elsewhere on the page, so it is not listed as it stands */
	bool is_private;   /* only its fingerprint is kept */
} AuditedKey;

/* Those of every section. */
extern const AuditedKey common_audited_keys[];

typedef struct ReportSection
{
	const char *key;
	const char *const *known_keys;  /* ends with NULL */
	const AuditedKey *audited_keys; /* of the section or the whole spec; ends with {NULL} */
	const MeasureInfo *measures;    /* in the order in which they are shown; ends with {NULL} */

	/* Checks the spec. All sections do before any runs, so that a mistake shows at once. */
	void *(*plan)(Spec *spec);
	void (*run)(const void *plan, Source *source, Reporter *reporter);

	/* Gives the headline findings, without figures. */
	void (*report_nothing)(const void *plan, Reporter *reporter);

	/* Writes facts about what was audited, from a List of its headline Findings. May be NULL. */
	void (*describe_setup)(Writer *writer, List *headlines);
} ReportSection;

extern SectionSettings settings_read(const Options *options, SectionSettings fallback);

/* A copy of `outer` that has the `unknown` words of these options, if they give any. */
extern Reading *spec_reading(const Options *options, const Reading *outer);

/* These note the columns that they find. An absent key gives NULL or NIL, or the fallback's. */
extern SourceColumn *spec_column(Spec *spec, const char *key, const char *fallback);
extern List *spec_columns(Spec *spec, const char *key);

/* Refuses two keys that name one column. Either may be NULL. */
extern void spec_check_distinct(const SourceColumn *one, const SourceColumn *other);

/* From 0 to 1, or NaN if it is absent. */
extern double spec_limit(Spec *spec, const char *key);
extern double spec_limit_up_to(Spec *spec, const char *key, double most);

/* A class as in options_class(), or an array of them, as a List; or NIL. */
extern List *spec_classes(const Spec *spec, const char *key);

/* A JSON object, or NULL. */
extern Jsonb *spec_object(const Spec *spec, const char *key);

/* Refuses the spec: "spec.envy.KEY PROBLEM". */
[[noreturn]] extern void spec_reject(const Spec *spec, const char *key, const char *problem);

#endif
