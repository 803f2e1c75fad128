/* Two-sided p-values. NaN where there is nothing to test. */
#ifndef ENVYFREE_CORE_STATS_SIGNIFICANCE_H
#define ENVYFREE_CORE_STATS_SIGNIFICANCE_H

/* Fisher's exact test that two groups have the same rate. The arguments are whole numbers. */
extern double fisher_p_value(double successes_a, double trials_a, double successes_b,
                             double trials_b);

extern double pooled_z_p_value(double rate_a, double trials_a, double rate_b, double trials_b);

/* For a normal estimate of a difference, against 0. */
extern double normal_p_value(double difference, double variance);

/* The same if the variance is an estimate. */
extern double student_p_value(double difference, double variance, double freedom);

#endif
