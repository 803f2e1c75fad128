/*
 * The discrimination risk of stored predictions against stored perturbed ones. An undefined figure
 * is NaN.
 */
#ifndef ENVYFREE_RISK_STATS_H
#define ENVYFREE_RISK_STATS_H

#include "core/stats/intervals.h"
#include "reading/reading.h"

typedef struct RiskStats
{
	int64 people;
	int64 skipped;
	int64 changed;
	double risk;
	Range interval;
	double hoeffding_bound;
} RiskStats;

/* How far above its measured risk the true risk of any one of so many models can lie. */
extern double hoeffding_reach(double people, double confidence, int models);

extern RiskStats risk_stats_from_counts(int64 people, int64 skipped, int64 changed,
                                        double confidence);

/* discrimination_stats over two columns, in one scan. */
extern RiskStats risk_stats_run(const Source *source, const SourceColumn *prediction,
                                const SourceColumn *perturbed, double confidence,
                                const Reading *reading);

#endif
