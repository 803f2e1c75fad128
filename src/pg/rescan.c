#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "executor/executor.h"
#include "lib/stringinfo.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/tuplestore.h"

#include "pg/planner.h"
#include "pg/rescan.h"
#include "pg/scan.h"
#include "pg/settings.h"

#define KEPT_ROWS_NAME "envyfree_kept_rows"

static bool
can_rescan(const Source *source, Rescans rescans)
{
	char kind = get_rel_relkind(source->relation);

	/* A policy may be volatile, like any view or query. */
	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE &&
	     kind != RELKIND_MATVIEW) ||
	    check_enable_rls(source->relation, InvalidOid, true) == RLS_ENABLED)
		return false;

	/* Rows that lie on another server do not follow our snapshot. */
	PlanSummary plan = plan_select(psprintf("SELECT FROM %s", source->sql));

	return !plan.has_foreign_scan && (!plan.has_custom_scan || rescans == RESCANS_INDEPENDENT);
}

static char *
select_columns(const Source *source, List *columns)
{
	StringInfoData select;

	initStringInfo(&select);
	for (int i = 0; i < list_length(columns); i++)
	{
		const SourceColumn *column = list_nth(columns, i);

		if (column_position(columns, column->name) == i)
			appendStringInfo(&select, "%s %s", i == 0 ? "SELECT" : ",", column->sql);
	}
	appendStringInfo(&select, " FROM %s", source->sql);
	return select.data;
}

static void
keep_row(TupleTableSlot *row, void *rows)
{
	tuplestore_puttupleslot(rows, row);
}

void
source_keep(Source *source, List *columns, Rescans rescans)
{
	if (source->rescanned)
		return;
	source->rescanned = select_columns(source, columns);
	if (can_rescan(source, rescans))
		return;

	Tuplestorestate *rows = tuplestore_begin_heap(false, false, spill_memory_kb());
	EphemeralNamedRelation kept = palloc0(sizeof(EphemeralNamedRelationData));

	source_scan(source,
	            &(SourceScan){.query = source->rescanned, .handle_row = keep_row, .context = rows});
	kept->md.name = KEPT_ROWS_NAME;
	kept->md.tupdesc = ExecCleanTypeFromTL(
	    analyse_privately(parse_statement(source->rescanned), source->rescanned)->targetList);
	kept->md.enrtype = ENR_NAMED_TUPLESTORE;
	kept->md.enrtuples = (double) tuplestore_tuple_count(rows);
	kept->reldata = rows;
	source->kept = kept;
	source->sql = psprintf(KEPT_ROWS_NAME " AS %s", source->alias);
}

void
source_close(Source *source)
{
	if (source->kept)
		tuplestore_end(source->kept->reldata);
	source->kept = NULL;
}

/* OFFSET keeps the planner from merging the two queries. A 0 that needs no cast allows workers. */
const char *
source_undivided(const Source *source)
{
	if (source->kept || !has_subclass(source->relation))
		return source->sql;
	return psprintf("(%s OFFSET '0') AS %s", source->rescanned, source->alias);
}

void
reject_changed_source(void)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
	        errmsg("source gave other rows when it was read again"),
	        errdetail("A partition was attached or a shard was changed meanwhile."),
	        errhint("Run it again, or pass the source as a SELECT, which is read once."));
}
