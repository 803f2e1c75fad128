/*
 * Discrimination risk over a source, as plain structs: for the SQL functions and for reports.
 * Results are allocated in the current memory context. An undefined figure is NaN.
 */
#ifndef ENVYFREE_RISK_DISCRIMINATION_H
#define ENVYFREE_RISK_DISCRIMINATION_H

#include "utils/jsonb.h"

#include "core/stats/intervals.h"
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

typedef struct RiskStats
{
	int64 people;
	int64 skipped;
	int64 changed;
	double risk;
	Range interval;
	double hoeffding_bound;
} RiskStats;

/* How far above its measured risk the true risk of any one of so many models can lie. */
extern double hoeffding_reach(double people, double confidence, int models);

extern RiskStats risk_stats_from_counts(int64 people, int64 skipped, int64 changed,
                                        double confidence);

/* discrimination_stats over two columns, in one scan. `schema` is from extension_schema(). */
extern RiskStats risk_stats_run(const Source *source, const SourceColumn *prediction,
                                const SourceColumn *perturbed, double confidence,
                                const char *schema);

#endif
