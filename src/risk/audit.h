/*
 * The discrimination audit of a model, as plain structs for the SQL function and for reports.
 * Results are allocated in the current memory context. An undefined figure is NaN.
 */
#ifndef ENVYFREE_RISK_AUDIT_H
#define ENVYFREE_RISK_AUDIT_H

#include "utils/jsonb.h"

#include "core/stats/intervals.h"
#include "reading/grouping.h"
#include "risk/audited_model.h"

typedef struct AuditArguments
{
	AuditedModel model;
	List *sensitive;         /* column names, as C strings */
	List *by;                /* the same, or NIL */
	JsonbContainer *domains; /* or NULL */
	const char *positive;    /* or NULL */
	double probability;
	double confidence;
	Reading *reading;
	bool is_for_report;         /* then an audit that would test nothing says so, and is no error */
	const SourceColumn *period; /* or NULL */
	const SourceColumn *time;   /* which that is computed from */
} AuditArguments;

typedef struct AuditRow
{
	List *attributes; /* C strings: one, or all of them */
	Jsonb *subject;
	bool is_everyone;       /* the subject is {} */
	bool is_known;          /* none of its values is unknown */
	const char *group_name; /* if it is a known group */
	const char *untested;   /* why its attribute was not tried, or NULL */
	bool is_unread;         /* the model reads none of its attributes */
	int64 people;
	int64 skipped;
	double risk;
	Range interval;
	int64 affected; /* the count behind worst_case_risk */
	double worst_case_risk;
	Range worst_interval;
	double gained;
	double lost;
	double risk_gap;
	Jsonb *domains;
} AuditRow;

/* Of one period, or of all the rows. */
typedef struct RiskAudit
{
	Timestamp period;
	const char *untested; /* why there are no rows, or NULL */
	int64 minority; /* about how many people set the answers apart: 0 if all got one under every
	                   value */
	int64 people;
	int64 skipped; /* rows whose prediction is NULL whatever their attributes are */
	/* AuditRows: each attribute, then all together; within those, everyone, then each group */
	List *rows;
} RiskAudit;

/* The arguments, checked and with their names resolved. */
typedef struct AuditPlan
{
	AuditArguments arguments;
	const Expression *model;
	List *sensitive; /* of SourceColumns */
	List *by;
	List *columns; /* all that the audit reads */
} AuditPlan;

extern AuditPlan *audit_plan(const Source *source, const AuditArguments *arguments);

/*
 * Returns a RiskAudit for each period in order, or just one if there are no periods or nothing was
 * tested. It scans twice, so it keeps the source's rows if the caller has not. The caller closes
 * it.
 */
extern List *audit_run(Source *source, const AuditPlan *plan);

#endif
