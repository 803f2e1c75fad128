/* Two-sided confidence intervals. Both ends are NaN where there is nothing to estimate from. */
#ifndef ENVYFREE_CORE_STATS_INTERVALS_H
#define ENVYFREE_CORE_STATS_INTERVALS_H

#define DEFAULT_CONFIDENCE 0.95

typedef struct Range
{
	double low;
	double high;
} Range;

/* Hoeffding's bound in its KL form, for the mean of `trials` independent values in [0, 1]. */
extern Range kl_interval(double mean, double trials, double confidence);

extern Range clopper_pearson_interval(double successes, double trials, double confidence);
extern Range wilson_interval(double rate, double trials, double confidence);

/* The z with P(|Z| <= z) = confidence, for a standard normal Z. */
extern double normal_critical_value(double confidence);

#endif
