/*
 * A kind of model, as a table of operations. Input, output, checking and scoring are written once,
 * over this table. A new kind is a file that fills one in, and a line in model_ops().
 */
#ifndef ENVYFREE_MODEL_KIND_H
#define ENVYFREE_MODEL_KIND_H

#include "lib/stringinfo.h"

#include "core/forest/forest.h"
#include "core/model/layout.h"
#include "model/document.h"

/* What a model holds beside its numbers. Each may be NIL or NULL. */
typedef struct ModelDetails
{
	List *outcomes;      /* C strings */
	List *feature_names; /* C strings */
	Jsonb *training;     /* an object, whose keys ef_describe returns beside the shape */
	Jsonb *categories;   /* an object: for some features, the names of the codes 0, 1 and so on */
	List *one_hot;       /* C strings: the columns for which a feature column_value is 0 or 1 */
} ModelDetails;

#define DETAIL_KEYS "outcomes", "feature_names", "categories", "one_hot", "training"

typedef struct ModelOps
{
	const char *type_name;  /* in SQL */
	const char *parts_name; /* what its parts are called, in JSON and in errors */
	int max_parts;
	int newest_version;

	/* The length of Model.numbers, from the header alone. A sealed model's seal says that. */
	size_t (*number_count)(const Model *model);

	/* Checks the finite numbers of a new model, and rescales rounded probabilities. */
	void (*finish)(Model *model);

	/* The text form. The second writes the keys between the version and the details. */
	const char *const *keys; /* ends with NULL */
	Model *(*read)(const Document *root, const ModelDetails *details);
	void (*write)(StringInfo text, const Model *model);

	/*
	 * Fills a lottery that starts as zeros. This and the next are NULL for a forest. Only a mixture
	 * takes `eligible`, and its `features` are its inputs.
	 */
	void (*lottery)(const Model *model, const double *features, const bool *eligible,
	                double *lottery);

	/*
	 * The outcome, from 0, for a `draw` in [0, 1). Stored draws depend on it, so it never changes.
	 */
	int (*draw)(const Model *model, const double *features, const bool *eligible, double draw);
} ModelOps;

extern const ModelOps mixture_ops;
extern const ModelOps neighbors_ops;
extern const ModelOps forest_ops;

static inline const ModelOps *
model_ops(ModelKind kind)
{
	static const ModelOps *const kinds[] = {
	    [MODEL_MIXTURE] = &mixture_ops,
	    [MODEL_NEIGHBORS] = &neighbors_ops,
	    [MODEL_FOREST] = &forest_ops,
	};

	Assert(kind >= MODEL_MIXTURE && kind < lengthof(kinds));
	return kinds[kind];
}

#endif
