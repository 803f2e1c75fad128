/* Judges one measure of a table of groups on that table's rows alone. */
#ifndef ENVYFREE_REPORT_GROUP_VERDICT_H
#define ENVYFREE_REPORT_GROUP_VERDICT_H

#include "report/group_plan.h"

typedef struct GapCheck
{
	const GroupPlan *plan;
	const Comparison *comparison;
	Measure measure;
	GapForm form;
	int strata;      /* that are judged beside this one, itself included */
	bool is_flipped; /* it takes the other outcome to be the favourable one */
} GapCheck;

typedef struct GapVerdict
{
	Gap gap;
	Status status;
	bool is_behind; /* some group is outside the limit, and surely worse off */
	Metric metric;  /* that the gap is of */
	Standings standings;
} GapVerdict;

extern Standings check_standings(const GapCheck *check, Metric metric);
extern GapVerdict check_gap(const GapCheck *check);

/* STATUS_NONE without a limit, and for a group that does not count. */
extern Status check_group(const GapCheck *check, const Standings *standings, int group);

/* Whether the verdict could depend on which outcome is favourable, and the spec does not say. */
extern bool check_is_ambiguous(const GapCheck *check);

#endif
