/* Turns people's features, with their gaps and categories, into the inputs of linear classifiers.
 */
#ifndef ENVYFREE_CORE_TRAIN_INPUT_ROWS_H
#define ENVYFREE_CORE_TRAIN_INPUT_ROWS_H

#include "core/model/inputs.h"
#include "core/base/people.h"

/*
 * A missing number is filled with the mean. Each common category, and each feature that is often
 * missing, gets an indicator. `categories` has each feature's number of them, or 0 for one of
 * numbers.
 */
extern Inputs choose_inputs(const People *people, const int *categories);

/*
 * The same people with inputs as their features. A category's code is no quantity, so it becomes 0.
 * `tree_outputs` has a row for each person, if the inputs have any.
 */
extern People people_as_inputs(const People *people, const Inputs *inputs, const int *categories,
                               const double *tree_outputs);

#endif
