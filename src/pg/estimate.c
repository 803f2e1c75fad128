#include "postgres.h"

#include "access/xact.h"
#include "tcop/tcopprot.h"

#include "pg/estimate.h"
#include "pg/scan.h"

double
estimate_rows(const char *select)
{
	ErrorContextCallback context;
	bool was_read_only = XactReadOnly;
	volatile double rows = 0;

	scan_push_query_context(&context, select);

	/* The planner calls functions with constant arguments, and those must not write either. */
	XactReadOnly = true;
	PG_TRY();
	{
		List *queries = pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(select)), select,
		                                                   NULL, 0, NULL);
		PlannedStmt *plan = linitial(pg_plan_queries(queries, select, 0, NULL));

		rows = plan->planTree->plan_rows;
	}
	PG_FINALLY();
	{
		XactReadOnly = was_read_only;
	}
	PG_END_TRY();
	error_context_stack = context.previous;
	return rows;
}
