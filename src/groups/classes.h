/* Which predictions and labels mean the same class, and which classes to audit. */
#ifndef ENVYFREE_GROUPS_CLASSES_H
#define ENVYFREE_GROUPS_CLASSES_H

#include "groups/cells.h"

#define NO_CLASS (-1)

typedef struct Classes
{
	List *names;        /* the positive class alone, or every class */
	int *of_prediction; /* for each distinct value, a position in `names` or NO_CLASS */
	int *of_label;
	bool is_multiclass;
} Classes;

extern Classes classes_find(const Cells *cells, const GroupRequest *request);

/* The order in which a column's values are shown: numbers by size, text by bytes, NULL last. */
extern int compare_values(const char *a, const char *b, Oid type);

#endif
