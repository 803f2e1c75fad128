/* Asking the planner about one SELECT, which is not run and cannot use kept rows. */
#ifndef ENVYFREE_PG_PLANNER_H
#define ENVYFREE_PG_PLANNER_H

/* The scans are those of a SELECT that only reads one table, with any partitions or children. */
typedef struct PlanSummary
{
	double rows;
	bool has_foreign_scan;
	bool has_custom_scan; /* another extension's, as Citus's is */
} PlanSummary;

extern PlanSummary plan_select(const char *select);

#endif
