/* discrimination_audit. */
#include "postgres.h"

#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/rescan.h"
#include "pg/result.h"
#include "risk/audit.h"

static void
add_row(ResultBuilder *result, const AuditRow *row)
{
	result_add_names(result, row->attributes);
	result_add_pointer(result, row->subject);
	result_add_integer(result, row->people);
	result_add_float(result, row->risk);
	result_add_interval(result, row->interval);
	result_add_float(result, row->worst_case_risk);
	result_add_interval(result, row->worst_interval);
	result_add_float(result, row->gained);
	result_add_float(result, row->lost);
	result_add_float(result, row->risk_gap);
	result_add_pointer(result, row->domains);
	result_end_row(result);
}

static Datum
run_audit(FunctionCallInfo fcinfo, bool is_forest)
{
	ResultBuilder result;
	ListCell *cell;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();
	Source *source = source_open(argument_text(fcinfo, 0, "source"));
	AuditArguments arguments = {.model = argument_audited_model(fcinfo, is_forest)};

	arguments.sensitive = argument_names(fcinfo, 2, "sensitive", true);
	arguments.by = argument_names(fcinfo, 3, "by", false);
	arguments.domains = PG_ARGISNULL(4) ? NULL : &PG_GETARG_JSONB_P(4)->root;
	arguments.positive = argument_optional_text(fcinfo, 5);
	arguments.probability = argument_float(fcinfo, 6, "probability");
	arguments.confidence = argument_float(fcinfo, 7, "confidence");
	arguments.reading = reading_begin(fcinfo, 8);

	const RiskAudit *audit = linitial(audit_run(source, audit_plan(source, &arguments)));

	reading_notify(arguments.reading);
	notice_skipped(audit->skipped);
	foreach (cell, audit->rows)
		add_row(&result, lfirst(cell));
	source_close(source);
	job_end(&job);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(discrimination_audit);
Datum
discrimination_audit(PG_FUNCTION_ARGS)
{
	return run_audit(fcinfo, false);
}

PG_FUNCTION_INFO_V1(discrimination_audit_forest);
Datum
discrimination_audit_forest(PG_FUNCTION_ARGS)
{
	return run_audit(fcinfo, true);
}
