/* One call of fit_ef_forest: what it predicts, and how well that went. */
#ifndef ENVYFREE_TRAIN_FOREST_FIT_H
#define ENVYFREE_TRAIN_FOREST_FIT_H

#include "core/boost/boost.h"
#include "train/table.h"

typedef struct ForestFit
{
	FitTable *table;
	TableField *target;
	TableField *outcome; /* or NULL */
	BoostSettings settings;
	BoostLoss loss;
	List *names; /* of the classes, outputs or outcomes; or NIL */
	int held;    /* the first rows */
	BinnedRows rows;
	Forest forest;

	/* Of each task: an output, or all classes together. */
	int tasks;
	HeldLoss *losses;
	int *task_rows;
	List *warnings; /* C strings */
} ForestFit;

/* Looks at who was shown one outcome. `targets` are NaN for the others. */
extern void check_overlap(ForestFit *fit, int outcome, const double *targets);

/* What ef_describe() gives of it. It raises the NOTICE, if the model cannot be relied on. */
extern Jsonb *describe_forest_fit(ForestFit *fit);

#endif
