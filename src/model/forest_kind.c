/* ef_forest as a kind of model. */
#include "postgres.h"

#include "model/forest_text.h"
#include "pg/scratch.h"

static void
finish(Model *model)
{
	MemoryContext caller = begin_scratch();
	Forest forest = model_trees(model);

	if (forest.count != model->parts || forest_outcomes(&forest) != model->outcomes)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
		        errmsg("invalid binary model"), errdetail("Its trees do not fit its shape."));
	drop_scratch(caller);
}

static Model *
read_forest(const Document *root, const ModelDetails *details)
{
	Forest forest = forest_from_document(root);

	return forest_to_model(&forest, details);
}

static void
write_forest(StringInfo text, const Model *model)
{
	MemoryContext caller = begin_scratch();
	Forest forest = model_trees(model);

	forest_write(text, &forest);
	drop_scratch(caller);
}

static const char *const keys[] = {"version", FOREST_KEYS, DETAIL_KEYS, NULL};

const ModelOps forest_ops = {.type_name = "ef_forest",
                             .parts_name = "trees",
                             .max_parts = MAX_TREES,
                             .newest_version = MODEL_VERSION,
                             .finish = finish,
                             .keys = keys,
                             .read = read_forest,
                             .write = write_forest};
