/*
 * The discrimination audit of a model, as plain structs for the SQL function and for reports.
 * Results are allocated in the current memory context. An undefined figure is NaN.
 */
#ifndef ENVYFREE_RISK_AUDIT_H
#define ENVYFREE_RISK_AUDIT_H

#include "utils/jsonb.h"

#include "core/stats/intervals.h"
#include "reading/reading.h"
#include "risk/expression.h"

typedef struct AuditArguments
{
	const char *model;       /* one SQL expression */
	List *sensitive;         /* column names, as C strings */
	List *by;                /* the same, or NIL */
	JsonbContainer *domains; /* or NULL */
	const char *positive;    /* or NULL */
	double probability;
	double confidence;
	Reading *reading;
	/*
	 * 0 makes every audit that would test nothing an error. With more, a source that has fewer
	 * rows, or no prediction at all, gives only the rows for everyone, with NaN for each figure.
	 */
	int64 min_people;
} AuditArguments;

typedef struct AuditRow
{
	List *attributes; /* C strings: one, or all of them */
	Jsonb *subject;
	bool is_everyone; /* the subject is {} */
	bool is_known;    /* none of its values is unknown */
	int64 people;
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

typedef struct RiskAudit
{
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

/* Scans twice, so it keeps the source's rows if the caller has not. The caller closes it. */
extern RiskAudit audit_run(Source *source, const AuditPlan *plan);

#endif
