/* Each group's gap to the reference, once controls are allowed for. There is a regression for each
 * table. */
#ifndef ENVYFREE_REVIEW_ADJUSTED_H
#define ENVYFREE_REVIEW_ADJUSTED_H

#include "core/review/adjusted_gap.h"
#include "review/controls.h"
#include "review/means.h"

typedef struct AdjustedGroup
{
	Mean raw;
	const GroupCounts *reference; /* NULL if the group is not compared */
	double raw_difference;        /* or NaN */
	bool is_adjusted;
	AdjustedGap gap;   /* if it is, and so the next; in the outcome's units */
	double *explained; /* by each control */
	const char *note;  /* or NULL; says why it is not adjusted */
} AdjustedGroup;

/* Sets each group's `figures` to an AdjustedGroup. Decisions get a logistic model, unless
 * `is_linear`. */
extern void measure_adjusted(const Analysis *analysis, Controls *controls, bool is_linear);

/* An object with what each control explains. */
extern Jsonb *explained_json(const Controls *controls, const AdjustedGroup *group);

#endif
