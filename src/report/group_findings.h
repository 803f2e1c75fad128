/* The findings of one class of a table of groups: its gaps, and the rates behind them. */
#ifndef ENVYFREE_REPORT_GROUP_FINDINGS_H
#define ENVYFREE_REPORT_GROUP_FINDINGS_H

#include "report/causes.h"
#include "report/group_monitor.h"
#include "report/group_tables.h"

typedef struct TableReport
{
	const GroupPlan *plan;
	Reporter *reporter;
	const GroupTable *whole;  /* the table itself, or the one that pools it */
	int strata;               /* judged beside it, itself included */
	const char *shortages[2]; /* by metric_needs_label(): why it cannot be judged, or NULL */
	const char *caveats[2];   /* likewise: a smaller loss, which a pass should mention */
	GroupHistory *history;    /* NULL without periods */
	TableRows rows;           /* of `whole` */
	GapFailure *failure;
} TableReport;

extern void report_comparison(const TableReport *report, const Comparison *comparison);

/* A gap's finding, with its limit and no figures yet. */
extern Draft begin_gap(const GroupPlan *plan, const Reporter *reporter, Measure measure,
                       GapForm form, int64 people);

#endif
