/* The options of fit_ef_mixture. */
#ifndef ENVYFREE_TRAIN_OPTIONS_H
#define ENVYFREE_TRAIN_OPTIONS_H

#include "core/train/method.h"
#include "model/model.h"
#include "pg/json.h"

typedef struct FitOptions
{
	Method method;
	int components;
	double lambda;        /* NaN beside max_envy_rate */
	double max_envy_rate; /* or NaN */
	double tolerance;
	double confidence;
	bool optimize_weights;
	int64 seed;
	int max_rows;
	double holdout; /* NaN to go by the number of rows */
	ModelDetails names;
} FitOptions;

/* Checks the options, alone and against the rows' shape. */
extern FitOptions fit_options_read(Jsonb *jsonb, int features, int outcomes);

/* As an object that fit_options_read() would take again, but for the names. */
extern void fit_options_write(JsonBuilder *json, const char *key, const FitOptions *options);

#endif
