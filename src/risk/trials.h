/* Trying every combination of a grid on every person, and finding where the decision changes. */
#ifndef ENVYFREE_RISK_TRIALS_H
#define ENVYFREE_RISK_TRIALS_H

#include "executor/tuptable.h"

#include "risk/grid.h"

typedef struct Trial
{
	TupleTableSlot *row; /* starts with the caller's columns */
	bool is_skipped;     /* every answer is NULL */
	int own;             /* the combination that is the row as it is */
	Datum *answers;      /* one for each combination, of the model's type */
	bool *nulls;
	int change_count;
	int *changes; /* the combinations whose answer is not that of `own`, in order */
} Trial;

/* Like a RowHandler, it can only accumulate. */
typedef void (*TrialHandler)(const Trial *trial, void *context);

typedef struct TrialScan
{
	List *columns; /* SQL expressions, as C strings */
	bool first_column_is_id;
	TrialHandler handle;
	void *context;
} TrialScan;

/* Parses the model, and refuses one that reads none of the sensitive SourceColumns. */
extern Expression *trials_model(const Source *source, const char *text, List *sensitive);

/* Returns how many people were skipped, and sets the grid's rows to those of this scan. */
extern int64 trials_run(Grid *grid, const TrialScan *scan);

/* Refuses an audit in which everyone was skipped. */
extern void trials_check_answered(const Grid *grid, int64 skipped);

/* A bit for each axis on which a combination differs from the person's own. */
static inline uint32
trial_changed_axes(const Grid *grid, const Trial *trial, int combination)
{
	const uint8 *own = grid_slots(grid, trial->own);
	const uint8 *slots = grid_slots(grid, combination);
	uint32 axes = 0;

	for (int axis = 0; axis < grid->axis_count; axis++)
		axes |= (uint32) (slots[axis] != own[axis]) << axis;
	return axes;
}

#endif
