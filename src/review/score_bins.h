/* Each group's outcome rates, in bins of a score. */
#ifndef ENVYFREE_REVIEW_SCORE_BINS_H
#define ENVYFREE_REVIEW_SCORE_BINS_H

#include "core/review/calibration.h"
#include "core/stats/bands.h"
#include "review/analysis.h"

#define DEFAULT_SCORE_BINS 10
#define MAX_SCORE_BINS 1000

/* For a request with a label, and scores as its amounts. Sets each group's `figures` to a
 * CalibrationBin for each band. */
extern Bands measure_calibration(const Analysis *analysis, int bins);

#endif
