/* What an audit is of: a SQL expression, or a stored forest, for which it writes the expression. */
#ifndef ENVYFREE_RISK_AUDITED_MODEL_H
#define ENVYFREE_RISK_AUDITED_MODEL_H

#include "reading/reading.h"
#include "risk/expression.h"

typedef struct AuditedModel
{
	const char *text; /* one SQL expression, whose value may be a forest; or NULL */
	Datum forest;     /* without `text` */
	double threshold; /* for a forest's score, or NaN */
} AuditedModel;

/* From the second argument, and for a forest the last. */
extern AuditedModel argument_audited_model(FunctionCallInfo fcinfo, bool is_forest);

/* Call it before source_keep(). `sensitive` is a List of SourceColumns. */
extern Expression *audited_expression(const Source *source, AuditedModel model, List *sensitive,
                                      const Reading *reading);

#endif
