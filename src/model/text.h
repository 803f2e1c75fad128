/* A model's text form: JSON that restores it bit for bit. */
#ifndef ENVYFREE_MODEL_TEXT_H
#define ENVYFREE_MODEL_TEXT_H

#include "model/document.h"
#include "model/model.h"

extern Model *model_from_document(ModelKind kind, const Document *root);
extern char *model_to_text(const Model *model);

/* Reads an object of names and training alone, as the binary form carries it. */
extern ModelDetails model_details_from_text(const char *json);

#endif
