/*
 * Turns a table's row into a model's features. Columns are found by name, so their order cannot
 * matter, and categories by the rules of reading/spelling.h.
 */
#ifndef ENVYFREE_MODEL_ENCODER_H
#define ENVYFREE_MODEL_ENCODER_H

#include "access/tupdesc.h"

#include "model/model.h"

typedef struct Encoder Encoder;

/* It keeps to the current memory context, and keeps nothing of the model. */
extern Encoder *encoder_new(const Model *model, TupleDesc columns);

/* A missing feature is NaN. */
extern void encoder_encode(Encoder *encoder, const Datum *values, const bool *nulls,
                           double *features);

/* The positions of the columns that it reads, as a List of integers. */
extern List *encoder_columns(const Encoder *encoder);

/* The longest of the columns that the feature's name starts with, or -1. */
extern int one_hot_column(List *one_hot, const char *feature);

/* Refuses the values of a column of categories, if the model seems to spell them otherwise. */
extern void encoder_check_known(Encoder *encoder, int column, const Datum *values, int count);

#endif
