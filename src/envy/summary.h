/*
 * What envy_summary's two states, for single outcomes and for lotteries, share: settings and
 * result.
 */
#ifndef ENVYFREE_ENVY_SUMMARY_H
#define ENVYFREE_ENVY_SUMMARY_H

#include "core/envy/envy.h"
#include "pg/result.h"
#include "pg/state.h"

/* The first member of both states. The settings hold once there is a person. */
typedef struct SummaryHead
{
	StateHeader header;
	int64 people;
	int64 skipped;
	int64 outcomes;
	double tolerance;
	double confidence;
} SummaryHead;

/* Counts a row that has a NULL argument and returns false, or checks the row's settings. */
extern bool summary_accept_row(SummaryHead *head, FunctionCallInfo fcinfo);

/* Checks that two states fit together, and adds the other's counts to `head`. */
extern void summary_merge_heads(SummaryHead *head, const SummaryHead *other);

extern bool summary_head_is_valid(const SummaryHead *head);

/* The envy_stats record. `head` is NULL if there were no rows. */
extern Datum summary_record(FunctionCallInfo fcinfo, const SummaryHead *head, EnvyFigures figures,
                            PairCount envious_pairs, const char *allocation_kind);

/* NULL unless it is known. */
extern void result_add_pair_count(ResultBuilder *result, PairCount pairs, bool is_known);

/* The last column, which an installed version 0.1.0 lacks. */
extern void result_add_exact(ResultBuilder *result, bool is_exact);

#endif
