/* run_fairness_report(): append a report to its history, commit, and only then raise the alert. */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "pg/arguments.h"
#include "pg/options.h"
#include "report/finding.h"

#define MAX_LISTED_ALERTS 5

#define FINDING_COLUMNS                                                                            \
	"report, run_at, measure, subject, people, skipped, value, ci_low, ci_high, min_allowed, "     \
	"max_allowed, status, detail"

/* The mildest status that raises the alert. */
static Status
read_raise_on(FunctionCallInfo fcinfo)
{
	static const char *const choices[] = {"fail", "inconclusive", "never", NULL};
	static const Status mildest[] = {STATUS_NO_DATA, STATUS_INCONCLUSIVE, STATUS_COUNT};
	const char *chosen = argument_text(fcinfo, 3, "raise_on");

	for (int i = 0; choices[i]; i++)
		if (pg_strcasecmp(chosen, choices[i]) == 0)
			return mildest[i];
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("raise_on must be fail, inconclusive or never, but is \"%s\"", chosen),
	        errhint("Perhaps you meant \"%s\".", nearest_name(chosen, choices)));
}

static bool
can_commit(FunctionCallInfo fcinfo)
{
	return fcinfo->context && IsA(fcinfo->context, CallContext) &&
	       !castNode(CallContext, fcinfo->context)->atomic && !IsSubTransaction();
}

static void
execute(const char *command, int count, Oid *types, Datum *values)
{
	int status = SPI_execute_with_args(command, count, types, values, NULL, false, 0);

	if (status < 0)
		elog(ERROR, "could not keep the report: %s", SPI_result_code_string(status));
}

/* Returns the table's quoted name, with its schema. */
static const char *
prepare_history(FunctionCallInfo fcinfo, text *name)
{
	RangeVar *table = makeRangeVarFromNameList(textToQualifiedNameList(name));
	Oid found = RangeVarGetRelid(table, RowExclusiveLock, true);

	if (!OidIsValid(found))
	{
		/* Of two first runs at once, the second waits here and then finds the table. */
		LockDatabaseObject(ProcedureRelationId, fcinfo->flinfo->fn_oid, 0,
		                   ShareUpdateExclusiveLock);
		found = RangeVarGetRelid(table, RowExclusiveLock, true);
	}
	if (OidIsValid(found))
		return quote_qualified_identifier(get_namespace_name(get_rel_namespace(found)),
		                                  get_rel_name(found));

	const char *qualified = quote_qualified_identifier(
	    get_namespace_name_or_temp(RangeVarGetCreationNamespace(table)), table->relname);

	/* The rows of a typed table can go straight into report_html(). */
	execute(psprintf("CREATE TABLE %s OF %s.fairness_finding", qualified, extension_schema(fcinfo)),
	        0, NULL, NULL);
	return qualified;
}

static char *
column_text(uint64 row, int column)
{
	return SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, column + 1);
}

static double
column_float(uint64 row, int column)
{
	bool is_null;
	Datum value =
	    SPI_getbinval(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, column + 1, &is_null);

	return is_null ? NAN : DatumGetFloat8(value);
}

static void
describe_alert(StringInfo lines, uint64 row, Status status)
{
	double value = column_float(row, COLUMN_VALUE);
	double lowest = column_float(row, COLUMN_MIN_ALLOWED);

	appendStringInfo(lines, "%s%s: %s %s", lines->len > 0 ? "\n" : "", status_name(status),
	                 column_text(row, COLUMN_MEASURE), column_text(row, COLUMN_SUBJECT));
	if (status == STATUS_NO_DATA || isnan(value))
		appendStringInfo(lines, " has %s people and %s skipped", column_text(row, COLUMN_PEOPLE),
		                 column_text(row, COLUMN_SKIPPED));
	else
		appendStringInfo(lines, " is %.4g (%.4g to %.4g), and must be at %s %g", value,
		                 column_float(row, COLUMN_CI_LOW), column_float(row, COLUMN_CI_HIGH),
		                 isnan(lowest) ? "most" : "least",
		                 isnan(lowest) ? column_float(row, COLUMN_MAX_ALLOWED) : lowest);
}

/* SPI_tuptable holds the findings that did not pass. */
static void
raise_alert(Status mildest, const char *history)
{
	StringInfoData lines;
	long long count = 0;
	Status worst = STATUS_NONE;

	initStringInfo(&lines);
	for (Status status = STATUS_FAIL; status >= mildest; status--)
		for (uint64 row = 0; row < SPI_processed; row++)
		{
			CHECK_FOR_INTERRUPTS();
			if (status_from_name(column_text(row, COLUMN_STATUS)) != status)
				continue;
			worst = Max(worst, status);
			if (count++ < MAX_LISTED_ALERTS)
				describe_alert(&lines, row, status);
		}
	if (count == 0)
		return;

	const char *report = column_text(0, COLUMN_REPORT);

	SPI_commit();
	ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
	        errmsg_plural("fairness report \"%s\" %s: %lld check did not pass",
	                      "fairness report \"%s\" %s: %lld checks did not pass", count, report,
	                      worst == STATUS_INCONCLUSIVE ? "is inconclusive" : "failed", count),
	        errdetail_internal("%s", lines.data), errhint("The findings are kept in %s.", history));
}

PG_FUNCTION_INFO_V1(run_fairness_report);
Datum
run_fairness_report(PG_FUNCTION_ARGS)
{
	Oid types[] = {TEXTOID, JSONBOID};
	Datum values[] = {argument_required(fcinfo, 0, "source"), argument_required(fcinfo, 1, "spec")};
	text *history_name = DatumGetTextPP(argument_required(fcinfo, 2, "history"));
	Status mildest = read_raise_on(fcinfo);

	if (mildest != STATUS_COUNT && !can_commit(fcinfo))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
		    errmsg("run_fairness_report cannot commit here, so an alert would undo its findings"),
		    errhint("Send the CALL alone and outside a transaction, or pass raise_on => 'never'."));
	SPI_connect_ext(can_commit(fcinfo) ? SPI_OPT_NONATOMIC : 0);

	const char *history = prepare_history(fcinfo, history_name);

	/* Without RETURNING, the right to insert into the history is enough. */
	execute(psprintf("WITH findings AS MATERIALIZED (SELECT * FROM %s.fairness_report($1, $2)), "
	                 "kept AS (INSERT INTO %s (" FINDING_COLUMNS ") SELECT * FROM findings) "
	                 "SELECT * FROM findings WHERE status OPERATOR(pg_catalog.<>) 'pass'",
	                 extension_schema(fcinfo), history),
	        lengthof(values), types, values);
	raise_alert(mildest, history);
	SPI_finish();
	PG_RETURN_VOID();
}
