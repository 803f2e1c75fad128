/* What the fit aggregates share in reading a row of (features, utility, loss [, options]). */
#ifndef ENVYFREE_TRAIN_FIT_INPUT_H
#define ENVYFREE_TRAIN_FIT_INPUT_H

#include "fmgr.h"
#include "utils/jsonb.h"

#include "pg/vector.h"

typedef struct FitRow
{
	Vector features;
	Vector utility;
	Vector loss;
	const char *options; /* as text: a state can be forged, and text is safe to parse */
} FitRow;

/* Reads a transition function's arguments, and uses its fn_extra. False for a row to skip.
 * With `allows_gaps`, a NULL feature is NaN. */
extern bool fit_row_read(FitRow *row, FunctionCallInfo fcinfo, bool allows_gaps);

/* Reads the utility and the loss alone. False for a row to skip. */
extern bool fit_row_read_outcomes(FitRow *row, Datum utility, Datum loss);

/* What must be the same in all rows of one fit, and so in all of its partial states. */
typedef struct FitShape
{
	int features;
	int outcomes;
	const char *options;
	int extras;
} FitShape;

static inline FitShape
fit_row_shape(const FitRow *row)
{
	return (FitShape) {row->features.length, row->utility.length, row->options};
}

extern void fit_check_shape(FitShape shape, FitShape earlier);

extern Jsonb *fit_parse_options(const char *options);

#endif
