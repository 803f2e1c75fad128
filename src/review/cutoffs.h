/* What each of many cutoffs on a score would do: a group audit for each, from one read. */
#ifndef ENVYFREE_REVIEW_CUTOFFS_H
#define ENVYFREE_REVIEW_CUTOFFS_H

#include "groups/compare.h"

#define DEFAULT_CUTOFFS 100
#define MAX_CUTOFFS 10000

#define BACKWARDS_NOTE                                                                             \
	"high scores go with the negative label, so negate the score or name the other label"

typedef struct CutoffEffect
{
	const GroupTable *table;
	double threshold;
	double selection_rate; /* of everyone */
	double accuracy;       /* or NaN */
	Gap gaps[FORM_COUNT];
	const char *note; /* or NULL */
} CutoffEffect;

typedef struct CutoffSweep
{
	GroupRequest request; /* settled, with the score as its prediction and `tries_thresholds` */
	Measure measure;
	int steps;
	double *thresholds; /* `steps` of them, rising; NULL for the scores' quantiles */

	/* Gets each threshold in turn, with each of its tables. What it allocates is freed. */
	void (*take)(void *context, const CutoffEffect *effect);
	void *context;
	bool is_backwards; /* found: high scores clearly go with the negative label */
} CutoffSweep;

/* The result has only the counts of rows. */
extern GroupAudit sweep_cutoffs(const Source *source, CutoffSweep *sweep);

#endif
