/* The `confidence` argument of the risk aggregates. */
#ifndef ENVYFREE_RISK_CONFIDENCE_H
#define ENVYFREE_RISK_CONFIDENCE_H

#include "pg/arguments.h"

/* Stores the first confidence in `kept`, which starts at 0, and refuses any other after it. */
static inline void
settle_confidence(double *kept, double confidence)
{
	if (likely(confidence == *kept && confidence != 0))
		return;
	check_confidence(confidence);
	if (*kept != 0)
		reject_changed_argument("confidence");
	*kept = confidence;
}

#endif
