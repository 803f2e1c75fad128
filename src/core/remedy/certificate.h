/* A mixture of decision rules, and what held-out people show of its gaps. */
#ifndef ENVYFREE_CORE_REMEDY_CERTIFICATE_H
#define ENVYFREE_CORE_REMEDY_CERTIFICATE_H

#include <stddef.h>

#include "core/groups/parity.h"

/* Scores that tie must not be told apart by rounding. */
#define RULE_MARGIN 1e-9

#define NOT_COMPARED (-1)

/* Rates that must be close: one metric, over the groups of some attributes. */
typedef struct RateFamily
{
	int groups;
	const int *group_of; /* each cell, or NOT_COMPARED */
} RateFamily;

/* A cell is a combination of groups and a label: twice the combination's number, plus the label. */
typedef struct FairTask
{
	int people;
	int cells;
	const double *chances; /* for each person, the predicted chance of each cell */
	const int *cell_of;    /* each person, in truth */
	const WeightedCount *weights;
	const RateFamily *families;
	int family_count;
	double error_costs[2]; /* by label */
	double max_difference; /* or 1 */
	double min_ratio;      /* or 0 */
	bool favors_negative;  /* the ratio is then of those not selected */
	double confidence;
	bool is_deterministic;
} FairTask;

/*
 * A rule has a cost for each cell, and selects those whose expected cost is below 0. The weights of
 * the rules add up to 1 among themselves, and they get what the two constant decisions leave.
 */
typedef struct FairMix
{
	int count;
	double *rules;
	double *weights;
	double constants[2]; /* the weights of selecting nobody, and everyone */
} FairMix;

static inline double
rules_share(const FairMix *mix)
{
	return 1 - mix->constants[0] - mix->constants[1];
}

static inline bool
rule_selects(const double *rule, const double *chances, int cells)
{
	double cost = 0;

	for (int cell = 0; cell < cells; cell++)
		cost += rule[cell] * chances[cell];
	return cost < -RULE_MARGIN;
}

typedef struct FamilyCertificate
{
	Parity *rates;  /* of each group, under the rules alone */
	double miss;    /* how far the worst pair's bound is past a limit, as a difference of rates */
	double overlap; /* that pair's margin, over the sum of its two groups' margins */
} FamilyCertificate;

typedef struct Certificate
{
	bool holds;
	double accuracy;
	double cost; /* the mean */
	double selection_rate;
	double worst[FORM_COUNT];  /* the widest difference, and the lowest ratio */
	double bounds[FORM_COUNT]; /* for new people, all pairs together */
	FamilyCertificate *families;
} Certificate;

extern Certificate certificate_of(const FairTask *task, const FairMix *mix);

#endif
