/* The spec's section on group fairness, checked. */
#ifndef ENVYFREE_REPORT_GROUP_PLAN_H
#define ENVYFREE_REPORT_GROUP_PLAN_H

#include "groups/compare.h"
#include "report/section.h"

typedef struct GroupPlan
{
	GroupRequest request;
	List *reference;
	bool wanted[MEASURE_COUNT];
	Range allowed[FORM_COUNT];
	bool by_significance;
	bool is_ll144;   /* then the benchmark has the highest rate, however small its group */
	List *subgroups; /* these two explain a failure; or NIL */
	const SourceColumn *score; /* or NULL */
} GroupPlan;

extern void *plan_groups(Spec *spec);

/* The limit on a parity, where lower is worse; NaN if there is none. */
static inline double
plan_lowest_allowed(const GroupPlan *plan, GapForm form)
{
	return form == FORM_RATIO ? plan->allowed[form].low : -plan->allowed[form].high;
}

/* Ratios, unless only differences have a limit. */
static inline bool
plan_reports_form(const GroupPlan *plan, GapForm form)
{
	return !isnan(plan_lowest_allowed(plan, form)) ||
	       (form == FORM_RATIO && isnan(plan_lowest_allowed(plan, FORM_DIFFERENCE)));
}

#endif
