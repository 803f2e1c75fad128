/*
 * ef_forest: a Forest as a model's numbers.
 *
 * They are its flags, link and number of outputs, the outputs' bases, and then each tree: its
 * output, its weight, and its nodes with each one's left branch before its right. A leaf is -1 and
 * its values. A split is 8 times its feature plus its flags, and then its threshold, or the number
 * of its categories and those. So a stored tree has no links that could be wrong.
 */
#ifndef ENVYFREE_MODEL_FOREST_H
#define ENVYFREE_MODEL_FOREST_H

#include "model/model.h"

#define MAX_TREES 100000

/* Of a leaf, base or weight. No sum of such products can overflow. */
#define MAX_FOREST_NUMBER 1e150

/*
 * Returns how many numbers the forest takes, and writes them unless `numbers` is NULL. It refuses
 * trees whose links make a cycle, and leaves out nodes that cannot be reached.
 */
extern size_t forest_pack(const Forest *forest, double *numbers);

/* Of a model that has some. Checks all that a Scorer relies on. The result points into the model.
 */
extern Forest model_trees(const Model *model);

/* Call model_finish() on it. */
extern Model *forest_to_model(const Forest *forest, const ModelDetails *details);

#endif
