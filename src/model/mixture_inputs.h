/* What version 2 adds to a mixture: its Inputs, its first stage, and whether it needs `eligible`.
 */
#ifndef ENVYFREE_MODEL_MIXTURE_INPUTS_H
#define ENVYFREE_MODEL_MIXTURE_INPUTS_H

#include "model/forest_text.h"

#define INPUT_KEYS "eligible", "fills", "indicators", FOREST_KEYS

/*
 * From a mixture of version 1 whose features are the inputs. `trees` is read only if the inputs
 * have its outputs. Call model_finish() on the result.
 */
extern Model *mixture_with_inputs(const Model *linear, const Inputs *inputs, const Forest *trees,
                                  bool needs_eligible, const ModelDetails *details);

/* Checks all that scoring relies on, but the weights. */
extern void mixture_check_inputs(const Model *model);

/* The text form: the keys in INPUT_KEYS. */
extern Model *mixture_read_inputs(const Model *linear, const Document *root,
                                  const ModelDetails *details);
extern void mixture_write_inputs(StringInfo text, const Model *model);

#endif
