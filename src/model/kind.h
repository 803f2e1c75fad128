/*
 * A kind of model, as a table of operations. Input, output, checking and scoring are written once,
 * over this table. A new kind is a file that fills one in, and a line in model_ops().
 */
#ifndef ENVYFREE_MODEL_KIND_H
#define ENVYFREE_MODEL_KIND_H

#include "lib/stringinfo.h"

#include "core/model/layout.h"
#include "model/document.h"

typedef struct ModelOps
{
	const char *type_name;        /* in SQL */
	const char *parts_name;       /* what its parts are called, in JSON and in errors */
	const char *const *part_keys; /* of one part's JSON object; ends with NULL */
	int max_parts;

	/* The length of Model.numbers, from the header alone. */
	size_t (*number_count)(const Model *model);

	/* Checks the finite numbers of a new model, and rescales rounded probabilities. */
	void (*finish)(Model *model);

	/* The text form. The first part's arrays give the numbers of outcomes and of features. */
	void (*read_shape)(const Document *first_part, int *outcomes, int *features);
	void (*read_part)(Model *model, int part, const Document *object);
	void (*write_part)(StringInfo text, const Model *model, int part);

	/* Fills a lottery that starts as zeros. */
	void (*lottery)(const Model *model, const double *features, double *lottery);

	/*
	 * The outcome, from 0, for a `draw` in [0, 1). Stored draws depend on it, so it never changes.
	 */
	int (*draw)(const Model *model, const double *features, double draw);
} ModelOps;

extern const ModelOps mixture_ops;
extern const ModelOps neighbors_ops;

static inline const ModelOps *
model_ops(ModelKind kind)
{
	static const ModelOps *const kinds[] = {
	    [MODEL_MIXTURE] = &mixture_ops,
	    [MODEL_NEIGHBORS] = &neighbors_ops,
	};

	Assert(kind >= MODEL_MIXTURE && kind < lengthof(kinds));
	return kinds[kind];
}

#endif
