/*
 * The compiled forms of sealed models, which a backend keeps from one query to the next. A model is
 * known by its digest, so no change of a table can make one stale, and no role can pass off
 * another.
 */
#ifndef ENVYFREE_MODEL_COMPILED_H
#define ENVYFREE_MODEL_COMPILED_H

#include "core/forest/scorer.h"
#include "model/model.h"

/* Both last until the next call below. */
typedef struct CompiledModel
{
	const Model *outline; /* its header, seal and details, without its numbers */
	Scorer *scorer;
} CompiledModel;

/* `head` needs only the header and the seal. `value` is the whole, and is read only if it is new.
 */
extern const CompiledModel *compiled_model(const Model *head, Datum value);

#endif
