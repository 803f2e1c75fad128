/* A Forest as JSON. Its trees are arrays over their nodes, as scikit-learn's and XGBoost's are. */
#ifndef ENVYFREE_MODEL_FOREST_TEXT_H
#define ENVYFREE_MODEL_FOREST_TEXT_H

#include "model/forest.h"

#define FOREST_KEYS "features", "task", "link", "combine", "precision", "base", "trees"

/* Only forest_pack() checks the links between the nodes. */
extern Forest forest_from_document(const Document *object);

/* Writes its keys, each after a comma. */
extern void forest_write(StringInfo text, const Forest *forest);

/* An array of `count` numbers under a key. One that is not required may be absent, and gives NULL.
 */
extern const double *node_numbers(const Document *tree, const char *key, int count,
                                  bool is_required);

/* Adds a tree from the arrays with these three keys: the left and right children, and the features.
 */
extern Tree *tree_from_arrays(Forest *forest, const Document *object, const char *const keys[3]);

#endif
