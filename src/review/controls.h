/* Reads an outcome and its controls from each row, and lays them out as a regression's columns. */
#ifndef ENVYFREE_REVIEW_CONTROLS_H
#define ENVYFREE_REVIEW_CONTROLS_H

#include "core/review/glm.h"
#include "groups/request.h"
#include "reading/class_reader.h"
#include "review/factor.h"

typedef struct Controls
{
	const SourceColumn *outcome; /* NULL if it is the request's prediction */
	ClassReader *outcome_words;  /* if it is text */
	bool has_amounts;            /* other than 0 and 1 */
	Factor *factors;
	int count;

	/* controls_finish() sets these. */
	GlmShape shape;  /* without its groups */
	int *first;      /* column of each control */
	int *control_of; /* each column */
	double *centres; /* of each control of numbers */
	double *scales;
} Controls;

/* Call it before the request is settled. The rows' first value is the outcome, if that is a number.
 */
extern Controls *controls_begin(GroupRequest *request, const SourceColumn *outcome, List *columns,
                                List *categorical);

extern void controls_finish(Controls *controls);

/* Sets the row's numbers, and its indicators but for the group's. */
extern void controls_fill(const Controls *controls, const double *values, double *numbers,
                          GlmRow *row);

static inline const char *
control_name(const Controls *controls, int control)
{
	return controls->factors[control].plain->column->name;
}

#endif
