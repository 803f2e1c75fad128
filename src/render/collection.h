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
	TEXT_COUNT
} RecordText;

typedef struct Record
{
	FindingNumbers numbers;
	uint32 size;                       /* with the padding that aligns the next record */
	char texts[FLEXIBLE_ARRAY_MEMBER]; /* each ends with a NUL */
} Record;

typedef struct Collection Collection;

extern const StateKind collection_kind;

extern const char *record_text(const Record *record, RecordText which);

/* These return the state, which may have moved. `collection` may be NULL at first. */
extern Collection *collection_add(Collection *collection, const FindingNumbers *numbers,
                                  const char *const texts[TEXT_COUNT]);
extern void *collection_merge(void *collection, const void *other);

/*
 * The records by report, and then by time. Of the runs before a report's latest, it leaves out the
 * unjudged rates of single groups, which nothing shows.
 */
extern const Record **collection_records(const Collection *collection, int *count);

#endif
