/* How a stored model does on some people, scored and audited exactly as it would be in SQL. */
#ifndef ENVYFREE_TRAIN_EVALUATE_H
#define ENVYFREE_TRAIN_EVALUATE_H

#include "core/envy/envy.h"
#include "core/base/people.h"
#include "model/model.h"
#include "pg/json.h"

/* In the user's units. */
typedef struct Evaluation
{
	double loss; /* the mean */
	EnvyTotals envy;
	EnvyTotals draws_envy; /* between single outcomes, each drawn from a lottery */
	double *shares;        /* of each outcome */
} Evaluation;

/* Where people have copies, the envy is of at most 10,000 of those, taken at even steps. */
extern Evaluation evaluate(const Model *model, const People *people, double tolerance);

/* The mean loss of giving everyone one outcome. */
extern double constant_loss(const People *people, int outcome);

/* What a fit tells ef_describe() about itself. */
typedef struct FitEvaluation
{
	const Model *model;
	int constant; /* the best single outcome on the rows that the model was fitted to */
	const Model *constant_model; /* in its place, or NULL */
	double tolerance;
	double confidence;
} FitEvaluation;

/* These add the keys "in_sample" and "holdout". The second is null without people. */
extern void describe_in_sample(JsonBuilder *json, const FitEvaluation *fit, const People *people);
extern void describe_holdout(JsonBuilder *json, const FitEvaluation *fit, const People *people);

/* Adds the counts of rows: `used` of the `usable` ones were trained on or held out. */
extern void describe_rows(JsonBuilder *json, int64 usable, int64 skipped, int64 used);

#endif
