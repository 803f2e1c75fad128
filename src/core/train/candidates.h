/*
 * Simple rules that a descent would have trouble finding, as linear classifiers on the least
 * squares predictions u of utility and l of loss:
 *
 * - "Your favourite from this menu" picks the highest u among some outcomes. With known tastes it
 *   causes no envy. The menus grow one outcome at a time, by the one that lowers the loss most.
 * - "Loss less a multiple of utility" picks the least l - t u, for several t.
 */
#ifndef ENVYFREE_CORE_TRAIN_CANDIDATES_H
#define ENVYFREE_CORE_TRAIN_CANDIDATES_H

#include "core/train/mix.h"
#include "core/train/tiles.h"

/* With equal weights. There are none if the regression has too few people or too many inputs. */
extern Mix *simple_rules(const People *people, const Tiles *scored);

/* For each outcome, the classifier that gives it to all who are eligible. None has weight. */
extern Mix *all_constants(const Scaling *scaling);

#endif
