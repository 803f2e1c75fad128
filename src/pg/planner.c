#include "postgres.h"

#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "pg/planner.h"
#include "pg/read_only.h"
#include "pg/source.h"

typedef struct Planning
{
	const char *select;
	PlanSummary summary;
} Planning;

static void
note_scans(PlanSummary *summary, const Plan *plan)
{
	ListCell *cell;

	summary->has_foreign_scan |= IsA(plan, ForeignScan);
	summary->has_custom_scan |= IsA(plan, CustomScan);
	if (plan->lefttree)
		note_scans(summary, plan->lefttree);
	if (IsA(plan, Append))
		foreach (cell, ((const Append *) plan)->appendplans)
			note_scans(summary, lfirst(cell));
}

static void
summarise_plan(void *context)
{
	Planning *planning = context;
	const char *select = planning->select;
	List *queries =
	    pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(select)), select, NULL, 0, NULL);
	const Plan *plan =
	    linitial_node(PlannedStmt, pg_plan_queries(queries, select, 0, NULL))->planTree;

	planning->summary.rows = plan->plan_rows;
	note_scans(&planning->summary, plan);
}

PlanSummary
plan_select(const char *select)
{
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree plan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Planning planning = {select};
	ErrorContextCallback context;

	push_query_context(&context, select);
	run_read_only(summarise_plan, &planning);
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return planning.summary;
}
