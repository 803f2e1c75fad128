/* What the readers of other libraries' model files share. */
#ifndef ENVYFREE_IMPORT_IMPORT_H
#define ENVYFREE_IMPORT_IMPORT_H

#include "model/forest.h"

typedef struct Imported
{
	Forest forest;
	const char *objective;
	List *feature_names; /* C strings, or NIL */
	int rounds;          /* that are used */

	/* For each feature: the names of its codes, or NIL. */
	List **categories;
	bool *lacks_categories; /* it has codes whose names the file does not give */
	int unplaced_lists;     /* of names that the file has, without saying whose they are */
} Imported;

/* `rounds` is how many to use, or 0 for the library's own choice. */
extern Imported import_xgboost(const char *text, int rounds);
extern Imported import_lightgbm(const char *text, int rounds);

extern Imported imported_begin(int features, int outputs);

/* `what` completes "ef_import does not support". */
[[noreturn]] extern void reject_unsupported(const char *what);

/* `wanted` rounds of a model that has `rounds`. */
extern int check_rounds(int wanted, int rounds);

/* An array of strings, numbers or booleans as a List of C strings. */
extern List *category_names(const Document *array);

#endif
