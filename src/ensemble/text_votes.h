/*
 * Turns one row's text predictions into labels: equal for one class, and in the order of the
 * classes.
 */
#ifndef ENVYFREE_ENSEMBLE_TEXT_VOTES_H
#define ENVYFREE_ENSEMBLE_TEXT_VOTES_H

#include "reading/prediction.h"

/*
 * Unknown ones get NAN_LABEL, and it returns whether there are any. Classes are in the order of
 * their bytes in lower case, or of their sizes if all are numbers or booleans.
 */
extern bool label_texts(ClassReader *reader, const text *const *texts, int count, int64_t *labels);

#endif
