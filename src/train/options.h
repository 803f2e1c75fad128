/* The options of the fits that give a mixture. */
#ifndef ENVYFREE_TRAIN_OPTIONS_H
#define ENVYFREE_TRAIN_OPTIONS_H

#include "core/train/method.h"
#include "model/model.h"
#include "train/shares.h"

/* Those that every such fit takes, but for "seed" and "max_rows"; and those that set one goal. */
#define FIT_KEYS                                                                                   \
	"method", "components", "tolerance", "confidence", "optimize_weights", "holdout", "outcomes",  \
	    "first_stage", "constant", "deterministic", "copies_are_people", SHARE_KEYS
#define GOAL_KEYS "lambda", "max_envy_rate"

typedef enum StageChoice
{
	STAGE_IF_BETTER,
	STAGE_NEVER,
	STAGE_ALWAYS
} StageChoice;

typedef struct FitOptions
{
	Method method;
	int components;
	bool may_grow;        /* past `components`, which was not given */
	double max_envy_rate; /* or NaN */
	double tolerance;
	double confidence;
	Goal goal; /* without its tolerance. Its lambda is NaN beside max_envy_rate */
	StageChoice first_stage;
	bool optimize_weights;
	bool copies_are_people;
	int64 seed;
	int max_rows;
	double holdout; /* NaN to go by the number of rows */
	ModelDetails names;
	List *categorical;
} FitOptions;

/* Checks the options alone, before any row is read. */
extern FitOptions fit_options_read(const Options *given, bool has_eligible);

/* Checks them against the rows' shape, and reads the bounds on shares. */
extern void fit_options_take_shape(FitOptions *options, const Options *given, int features,
                                   int outcomes);

/* As an object that would be taken again. */
extern void fit_options_write(JsonBuilder *json, const char *key, const FitOptions *options);

#endif
