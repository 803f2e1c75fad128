/* The findings that follow a failed gap: who is worst off, and what other cutoffs would do. */
#ifndef ENVYFREE_REPORT_CAUSES_H
#define ENVYFREE_REPORT_CAUSES_H

#include "report/group_plan.h"

/* The first gap that failed in the latest period with any. Start from {}. */
typedef struct GapFailure
{
	List *attributes;
	Measure measure;
	Metric metric;
	Timestamp period;
	Timestamp since;
} GapFailure;

static inline bool
failure_is_current(const GapFailure *failure, const Reporter *reporter)
{
	return failure->attributes && failure->period == reporter->period;
}

/* With periods, they are of those in which the evidence of the failure lies. */
extern void report_causes(const GroupPlan *plan, const Source *source, Reporter *reporter,
                          const GroupAudit *audit, const GapFailure *failure);

#endif
