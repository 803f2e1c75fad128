/* run_fairness_report(): append a report to its history, commit, and only then raise the alert. */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/arguments.h"
#include "pg/hints.h"
#include "pg/json.h"
#include "pg/options.h"
#include "report/append.h"
#include "report/finding.h"
#include "report/history.h"
#include "report/naming.h"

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
	        errhint_known_names(chosen, choices));
}

static bool
can_commit(FunctionCallInfo fcinfo)
{
	return fcinfo->context && IsA(fcinfo->context, CallContext) &&
	       !castNode(CallContext, fcinfo->context)->atomic && !IsSubTransaction();
}

/* The spec, with the name that the history has for its source if it has none of its own. */
static Datum
named_spec(Datum source, Datum spec, Oid history)
{
	JsonbContainer *object = &DatumGetJsonbP(spec)->root;
	JsonBuilder name = {};

	if (!JsonContainerIsObject(object) || options_find(&(Options){object}, "name"))
		return spec;
	json_open_object(&name, NULL);
	json_add_text(&name, "name",
	              report_name_in_history(source_open(TextDatumGetCString(source)), history));
	json_close_object(&name);
	return DirectFunctionCall2(jsonb_concat, spec, JsonbPGetDatum(json_finish(&name)));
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
	if (column_text(row, ALERT_SINCE))
		appendStringInfo(lines, " has been outside the limit since %s, at %.4g; in this period it",
		                 column_text(row, ALERT_SINCE), column_float(row, ALERT_VALUE_SINCE));
	if (status == STATUS_NO_DATA || isnan(value))
		appendStringInfo(lines, " has %s people and %s skipped", column_text(row, COLUMN_PEOPLE),
		                 column_text(row, COLUMN_SKIPPED));
	else
		appendStringInfo(lines, " is %.4g (%.4g to %.4g), and must be at %s %g", value,
		                 column_float(row, COLUMN_CI_LOW), column_float(row, COLUMN_CI_HIGH),
		                 isnan(lowest) ? "most" : "least",
		                 isnan(lowest) ? column_float(row, COLUMN_MAX_ALLOWED) : lowest);
	if (column_text(row, ALERT_NOTE))
		appendStringInfo(lines, "; %s", column_text(row, ALERT_NOTE));
}

/* SPI_tuptable holds the result of history_append(). */
static void
raise_alert(Status mildest, const char *history)
{
	StringInfoData lines;
	long long count = 0;
	int listed = 0;
	Status worst = STATUS_NONE;

	initStringInfo(&lines);
	for (Status status = STATUS_FAIL; status >= mildest; status--)
	{
		long long alike = 0;

		for (uint64 row = 0; row < SPI_processed; row++)
		{
			if (status_from_name(column_text(row, COLUMN_STATUS)) != status)
				continue;
			worst = Max(worst, status);
			alike = pg_strtoint64(column_text(row, ALERT_ALIKE));
			if (listed++ < MAX_LISTED_ALERTS)
				describe_alert(&lines, row, status);
		}
		count += alike;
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
	Datum values[] = {argument_required(fcinfo, 0, "source"), argument_required(fcinfo, 1, "spec")};
	text *history_name = DatumGetTextPP(argument_required(fcinfo, 2, "history"));
	Status mildest = read_raise_on(fcinfo);

	if (mildest != STATUS_COUNT && !can_commit(fcinfo))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
		    errmsg("run_fairness_report cannot commit here, so an alert would undo its findings"),
		    errhint("Send the CALL alone and outside a transaction, or pass raise_on => 'never'."));
	SPI_connect_ext(can_commit(fcinfo) ? SPI_OPT_NONATOMIC : 0);

	const char *schema = extension_schema(fcinfo);
	Oid table = history_open(history_name, schema);
	const char *history = quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
	                                                 get_rel_name(table));

	values[1] = named_spec(values[0], values[1], table);
	history_append(table, history, schema, values[0], values[1]);
	raise_alert(mildest, history);
	SPI_finish();
	PG_RETURN_VOID();
}
