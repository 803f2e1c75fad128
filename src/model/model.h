/* Making, checking and inspecting a stored model of any kind. */
#ifndef ENVYFREE_MODEL_MODEL_H
#define ENVYFREE_MODEL_MODEL_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "model/kind.h"
#include "pg/compat.h"

/* Refuses a shape past the limits. Call it before long work that would end in such a model. */
extern void model_check_shape(ModelKind kind, int64 parts, int64 outcomes, int64 features);

/* Refuses names that repeat, or whose counts do not fit the shape. */
extern void model_check_names(const ModelDetails *details, int outcomes, int features);

/* Makes both checks above. Fill in the numbers, which start at 0, and call model_finish(). */
extern Model *model_new(ModelKind kind, int64 parts, int64 outcomes, int64 features,
                        const ModelDetails *details);

/* The same for a sealed model, with room for `count` numbers after the seal. */
extern Model *model_new_sealed(const Model *header, size_t count, const ModelDetails *details);

/* Checks the numbers, rescales rounded probabilities, and turns -0, which jsonb lacks, into 0. */
extern Model *model_finish(Model *model);

/* Refuses a format that this release does not read. */
extern void model_check_version(ModelKind kind, double version);

static inline size_t
model_number_count(const Model *model)
{
	return model_is_sealed(model) ? (size_t) model_seal(model)->number_count
	                              : model_ops(model->kind)->number_count(model);
}

/* An object with any of the DETAIL_KEYS. */
static inline Jsonb *
model_details(const Model *model)
{
	return (Jsonb *) (model->numbers + model_number_count(model) + MODEL_PADDING);
}

/* What scoring takes for granted when it reads a stored model in place. */
static inline void
model_assert_layout(const Model *model)
{
	Assert((uintptr_t) model % sizeof(double) == 0);
	Assert(model->version >= MODEL_VERSION &&
	       model->version <= model_ops(model->kind)->newest_version);
	Assert(model->parts > 0 && model->outcomes > 0 && model->features > 0);
	Assert((char *) model_details(model) + VARSIZE(model_details(model)) ==
	       (char *) model + VARSIZE(model));
	Assert(JB_ROOT_IS_OBJECT(model_details(model)));
}

[[noreturn]] extern void reject_feature_count(const Model *model, int count);

static inline void
check_feature_count(const Model *model, int count)
{
	model_assert_layout(model);
	if (unlikely(count != model->features))
		reject_feature_count(model, count);
}

/* The array or object under one of those keys, or NULL. */
extern JsonbContainer *model_detail(const Model *model, const char *key);

/* A JSON array of strings as a List of C strings. NIL for NULL. */
extern List *model_names(JsonbContainer *array);

extern ModelDetails model_read_details(const Model *model);

#endif
