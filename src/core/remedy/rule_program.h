/*
 * The cheapest mixture of rules whose rates keep the limits, by the predicted chances alone.
 *
 * A linear program weighs the rules found so far. Its prices then say what selecting a person of
 * each cell really costs, and that is the next rule (column generation).
 */
#ifndef ENVYFREE_CORE_REMEDY_RULE_PROGRAM_H
#define ENVYFREE_CORE_REMEDY_RULE_PROGRAM_H

#include "core/remedy/certificate.h"

typedef struct RuleProgram
{
	const FairTask *task;
	int rate_count; /* of all families' groups, in turn */
	double *totals; /* each rate's denominator, as a share of everyone */

	/* How far below and above its prediction each rate must be taken to be, where rules decide. */
	Range *margins;

	int count;
	int capacity;
	double *rules;   /* the first two stand for the constants */
	double *columns; /* for each rule: its cost, and then its rates */
} RuleProgram;

extern RuleProgram rule_program_new(const FairTask *task);

/* The rule that minds only the errors. */
extern FairMix cheapest_rule(const FairTask *task);

extern FairMix rule_program_solve(RuleProgram *program);

/* The predicted cost of the mix's rules, and then their rates. */
extern double *predicted_rates(const RuleProgram *program, const FairMix *mix);

#endif
