/*
 * The discrimination risk of stored predictions against stored perturbed ones. An undefined figure
 * is NaN.
 */
#ifndef ENVYFREE_RISK_STATS_H
#define ENVYFREE_RISK_STATS_H

#include "core/stats/intervals.h"
#include "reading/grouping.h"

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

typedef struct PeriodStats
{
	Timestamp period;
	RiskStats stats;
	bool is_varied; /* the predictions are not all the same */
} PeriodStats;

/*
 * discrimination_stats over two columns, in one scan. It returns the PeriodStats of each period in
 * order, or just one if `period` is NULL.
 */
extern List *risk_stats_run(const Source *source, const SourceColumn *prediction,
                            const SourceColumn *perturbed, const SourceColumn *period,
                            double confidence, const Reading *reading);

#endif
