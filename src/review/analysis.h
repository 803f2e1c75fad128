/* What the analyses of a review share: a group audit that keeps its rows, and the groups to
 * compare. */
#ifndef ENVYFREE_REVIEW_ANALYSIS_H
#define ENVYFREE_REVIEW_ANALYSIS_H

#include "groups/call.h"

/* Of any amount. Its cube stays in range. */
#define MAX_AMOUNT 1e100

typedef struct Analysis
{
	GroupAudit audit;
	List *reference; /* from reference_match() */
} Analysis;

/* Has a request read one number from each row, and skip the rows without it. */
extern void request_read_amounts(GroupRequest *request, const SourceColumn *column);

/* False if it is unknown. It refuses one that is too large. */
extern bool amount_is_known(double amount, const SourceColumn *column);

/* For a settled request. `reference` is from reference_read(). Close audit.rows afterwards. */
extern Analysis analysis_begin(const Source *source, const GroupRequest *request, List *reference);

/* The group that a table's others are compared with, or NULL. */
extern const GroupCounts *analysis_reference(const Analysis *analysis, const GroupTable *table);

/* Why a group is not compared, or NULL. */
extern const char *analysis_left_out(const Analysis *analysis, const GroupTable *table,
                                     const GroupCounts *group, const GroupCounts *reference);

/* Stands for the rows that count: those with a label, if there is one. */
static inline Metric
analysis_metric(const Analysis *analysis)
{
	return analysis->audit.request->label ? METRIC_BASE_RATE : METRIC_SELECTION_RATE;
}

/* The position of a row's group among the counting's. */
static inline int
row_group(const Counting *counting, const GroupRow *row)
{
	return (int) (counting->group_of[counting->cells->cells[row->cell].combination] -
	              counting->groups);
}

/* Adds `value`, `ci_low` and `ci_high`, or their like. */
extern void result_add_parity(ResultBuilder *result, Parity parity);

#define NO_PARITY ((Parity) {NAN, {NAN, NAN}})

#endif
