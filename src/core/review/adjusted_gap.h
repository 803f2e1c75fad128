/* What a fitted regression says of one group against another. */
#ifndef ENVYFREE_CORE_REVIEW_ADJUSTED_GAP_H
#define ENVYFREE_CORE_REVIEW_ADJUSTED_GAP_H

#include "core/groups/parity.h"
#include "core/review/glm.h"

typedef struct GlmEstimate
{
	double value;
	double error; /* the sandwich's standard error, as it is */
} GlmEstimate;

typedef struct AdjustedGap
{
	GlmEstimate difference;
	GlmEstimate log_odds; /* NaN for a linear model */
	bool is_vacuous;      /* the controls alone give every outcome exactly */
	double freedom;       /* of Student's t */
	double widening;      /* of the errors, for few people */
} AdjustedGap;

/* The columns that determine each other, as vectors. */
typedef struct Aliases
{
	int count;
	double *vectors;
} Aliases;

extern Aliases glm_aliases(const Glm *glm);

/* Anything smaller in such a vector is rounding. */
#define ALIAS_INVOLVED 1e-4

/* One that leaves the gap undetermined, or NULL. */
extern const double *alias_of_gap(const Glm *glm, const Aliases *aliases, int group, int reference);

/* Whether the gap's coefficient was still running off to infinity. */
extern bool gap_is_unbounded(const Glm *glm, int group, int reference);

/* `people` is the effective number behind the scarcer side of the comparison. */
extern AdjustedGap adjusted_gap(const Glm *glm, const Aliases *aliases, int group, int reference,
                                double people);

extern Parity adjusted_parity(const AdjustedGap *gap, GlmEstimate estimate, double confidence);
extern double adjusted_p_value(const AdjustedGap *gap);

/*
 * Splits `total`, the raw gap less the adjusted one, among controls: each gets its coefficients
 * times the groups' difference in its columns. `control_of` has each such column's control.
 */
extern void explain_gap(const Glm *glm, int group, int reference, double total,
                        const int *control_of, int controls, double *parts);

#endif
