/*
 * The compiled forms of models with trees, which a backend keeps from one query to the next. A
 * model is known by its digest, so no change of a table can make one stale, and no role can pass
 * off another.
 */
#ifndef ENVYFREE_MODEL_COMPILED_H
#define ENVYFREE_MODEL_COMPILED_H

#include "core/forest/scorer.h"
#include "model/model.h"

/* Of envyfree.max_memory, for the models that a query has unpacked, and again for those compiled.
 */
#define MODEL_CACHE_SHARE 0.25

/* Both last until the next call below. */
typedef struct CompiledModel
{
	const Model *outline; /* all but its trees */
	Scorer *scorer;
} CompiledModel;

/* `head` needs only the header and the seal. `value` is the whole, and is read only if it is new.
 */
extern const CompiledModel *compiled_model(const Model *head, Datum value);

[[noreturn]] extern void reject_category_code(const double *features, int feature);

/* Returns the scorer, with the row's leaves. */
static inline const Scorer *
compiled_walk(const CompiledModel *model, const double *features)
{
	int fault = scorer_walk(model->scorer, features);

	if (unlikely(fault >= 0))
		reject_category_code(features, fault);
	return model->scorer;
}

#endif
