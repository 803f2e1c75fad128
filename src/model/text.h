/* A model's text form: JSON that restores it bit for bit. */
#ifndef ENVYFREE_MODEL_TEXT_H
#define ENVYFREE_MODEL_TEXT_H

#include "model/document.h"
#include "model/model.h"

extern Model *model_from_document(ModelKind kind, const Document *root);
extern char *model_to_text(const Model *model);

/* For a kind's own reader and writer: the array of objects that has its parts. */
extern List *model_read_parts(const Document *root, const char *name, const char *const *keys);
extern void model_write_parts(StringInfo text, const Model *model,
                              void (*write_part)(StringInfo, const Model *, int));

/* Reads an object of names and training alone, as the binary form carries it. */
extern ModelDetails model_details_from_text(const char *json);

#endif
