/* Which predictions and labels mean the same class, and which classes to audit. */
#ifndef ENVYFREE_GROUPS_CLASSES_H
#define ENVYFREE_GROUPS_CLASSES_H

#include "groups/cells.h"

#define NO_CLASS (-1)

typedef struct Classes
{
	List *names;        /* the positive class alone, or every class */
	int *of_prediction; /* for the number of each Category, a position in `names` or NO_CLASS */
	int *of_label;
	List *label_positive; /* without `is_multiclass`: the names of the label's positive classes */
	bool is_multiclass;
	const char *favorable;        /* its name, if the request has one */
	int *favorable_of_prediction; /* then, unless they are scores: 0 for favourable ones, else
	                                 NO_CLASS */
} Classes;

extern Classes classes_find(const Cells *cells, const GroupRequest *request);

#endif
