#include "postgres.h"

#include "tcop/tcopprot.h"
#include "utils/guc.h"

#include "pg/estimate.h"
#include "pg/scan.h"

double
estimate_rows(const char *select)
{
	ErrorContextCallback context;
	int settings_level = NewGUCNestLevel();

	/* The planner calls functions with constant arguments, and those must not write either. */
	set_config_option("transaction_read_only", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
	                  true, 0, false);
	scan_push_query_context(&context, select);

	List *queries =
	    pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(select)), select, NULL, 0, NULL);
	PlannedStmt *plan = linitial(pg_plan_queries(queries, select, 0, NULL));

	error_context_stack = context.previous;
	AtEOXact_GUC(true, settings_level);
	return plan->planTree->plan_rows;
}
