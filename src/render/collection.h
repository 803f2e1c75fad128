/* The state of report_html() and report_markdown(): findings, as flat records. */
#ifndef ENVYFREE_RENDER_COLLECTION_H
#define ENVYFREE_RENDER_COLLECTION_H

#include "pg/state.h"
#include "report/finding.h"

typedef enum RecordText
{
	TEXT_REPORT,
	TEXT_MEASURE,
	TEXT_STATUS,
	TEXT_SUBJECT, /* JSON as text: forged jsonb could not be checked */
	TEXT_DETAIL,
	TEXT_AUDITED, /* these two repeat parts of the detail, so that runs are cheap to compare */
	TEXT_ABOUT,
	TEXT_COUNT
} RecordText;

typedef struct Record
{
	FindingNumbers numbers;
	Timestamp period;                  /* taken out of the subject; or UNKNOWN_TIME */
	uint16 is_withheld;                /* not a bool, which a forged state could make invalid */
	uint16 had_failed;                 /* before its period was restated */
	uint32 size;                       /* with the padding that aligns the next record */
	char texts[FLEXIBLE_ARRAY_MEMBER]; /* each ends with a NUL */
} Record;

typedef struct Collection Collection;

extern const StateKind collection_kind;

extern const char *record_text(const Record *record, RecordText which);

/* These return the state, which may have moved. `collection` may be NULL at first. */
extern Collection *collection_add(Collection *collection, const Record *head,
                                  const char *const texts[TEXT_COUNT]);
extern void *collection_merge(void *collection, const void *other);

/*
 * The records by report, period and time, with those that have no period first. It leaves out what
 * nothing shows: a period's findings that a later run has replaced, and the unjudged rates of
 * single groups in all but the latest period or run.
 */
extern const Record **collection_records(const Collection *collection, int *count);

#endif
