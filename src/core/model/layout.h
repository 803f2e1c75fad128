/*
 * How a value of any model type lies in memory and on disk, so that scoring can read it in
 * place: the header, the numbers, MODEL_PADDING zeros, and a jsonb object of names and training.
 */
#ifndef ENVYFREE_CORE_MODEL_LAYOUT_H
#define ENVYFREE_CORE_MODEL_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

#include "core/model/inputs.h"

/* Only mixtures have a second format. */
#define MODEL_VERSION 1
#define MIXTURE_VERSION 2

/* Past this, the text that pg_dump writes could exceed 1 GB. */
#define MODEL_MAX_NUMBERS 30000000

/* Vector code reads whole vectors, so it may run this far past the last number. */
#define MODEL_PADDING 4

typedef enum ModelKind
{
	MODEL_MIXTURE = 1,
	MODEL_NEIGHBORS = 2,
	MODEL_FOREST = 3
} ModelKind;

typedef struct Model
{
	int32_t varlena_header;
	int32_t version;
	int32_t kind;
	int32_t outcomes;
	int32_t features;
	int32_t parts; /* a mixture's components, the sampled points, or the trees */
	double numbers[];
} Model;

static_assert(offsetof(Model, numbers) == 24, "stored models have a header of this size");

/*
 * A model with trees is compiled before it scores, and a backend keeps the result. So its first
 * numbers are a seal, by which it is known without reading the rest.
 */
typedef struct ModelSeal
{
	int64_t number_count; /* with those of the seal */
	uint8_t digest[24];   /* the start of the SHA-256 of the whole value, with zeros here */
} ModelSeal;

#define SEAL_NUMBERS (sizeof(ModelSeal) / sizeof(double))

static inline bool
model_is_sealed(const Model *model)
{
	return model->kind == MODEL_FOREST || model->version == MIXTURE_VERSION;
}

static inline ModelSeal *
model_seal(const Model *model)
{
	return (ModelSeal *) model->numbers;
}

/* The first of the numbers that are the model's own. */
static inline size_t
model_first_number(const Model *model)
{
	return model_is_sealed(model) ? SEAL_NUMBERS : 0;
}

/*
 * A mixture of version 2 has these numbers after its seal, then the fills and the indicators of its
 * Inputs, then what one of version 1 has, and last any trees.
 */
enum
{
	MIXTURE_NEEDS_ELIGIBLE = SEAL_NUMBERS,
	MIXTURE_INDICATORS,
	MIXTURE_TREE_OUTPUTS,
	MIXTURE_HEAD
};

/* The header and MIXTURE_HEAD numbers are enough to tell. */
static inline bool
model_has_trees(const Model *model)
{
	return model->kind == MODEL_FOREST ||
	       (model->version == MIXTURE_VERSION && model->numbers[MIXTURE_TREE_OUTPUTS] > 0);
}

static inline Inputs
mixture_inputs(const Model *model)
{
	const double *fills = model->numbers + MIXTURE_HEAD;

	if (model->version != MIXTURE_VERSION)
		return (Inputs) {model->features};
	return (Inputs) {model->features, (int) model->numbers[MIXTURE_INDICATORS],
	                 (int) model->numbers[MIXTURE_TREE_OUTPUTS], fills, fills + model->features};
}

static inline int
mixture_input_count(const Model *model)
{
	Inputs inputs = mixture_inputs(model);

	return inputs_count(&inputs);
}

/*
 * A mixture has a weight for each component, and then a table with a column for each component's
 * each outcome. The table's first row has the intercepts, and the others an input's coefficients.
 */
static inline size_t
mixture_weight_at(const Model *model, int component)
{
	if (model->version != MIXTURE_VERSION)
		return component;
	return MIXTURE_HEAD + model->features + 2 * (size_t) mixture_inputs(model).indicator_count +
	       component;
}

static inline size_t
mixture_columns(const Model *model)
{
	return (size_t) model->parts * model->outcomes;
}

static inline size_t
mixture_intercept_at(const Model *model, int component, int outcome)
{
	return mixture_weight_at(model, model->parts) + (size_t) component * model->outcomes + outcome;
}

static inline size_t
mixture_coefficient_at(const Model *model, int component, int outcome, int feature)
{
	return mixture_intercept_at(model, component, outcome) + (feature + 1) * mixture_columns(model);
}

/* Where the trees of a sealed model start. */
static inline size_t
model_trees_at(const Model *model)
{
	return model->kind == MODEL_FOREST
	           ? SEAL_NUMBERS
	           : mixture_coefficient_at(model, 0, 0, mixture_input_count(model));
}

/* Neighbours have a lottery for each point, and then a table with a row for each feature. */
static inline size_t
neighbors_lottery_at(const Model *model, int point)
{
	return (size_t) point * model->outcomes;
}

static inline size_t
neighbors_feature_at(const Model *model, int point, int feature)
{
	return neighbors_lottery_at(model, model->parts) + (size_t) feature * model->parts + point;
}

#endif
