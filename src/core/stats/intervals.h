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

/*
 * For a mean over all pairs of people, of whom `trials` independent pairs can be drawn. Each end
 * holds by itself with the confidence. It is the tighter of Hoeffding's bound and Bentkus's, which
 * is e times the binomial tail. Both rest on convexity alone, so they carry over to such means.
 */
extern Range pair_rate_bound(double rate, double trials, double confidence);

extern Range clopper_pearson_interval(double successes, double trials, double confidence);

/*
 * The Clopper-Pearson interval at the cost of a formula, for any number of trials above 0. With
 * under 30 successes or failures it is exact. Otherwise it is the score interval, corrected for
 * continuity and skew, which is then within a twentieth of a count of the exact one.
 */
extern Range binomial_interval(double rate, double trials, double confidence);

/*
 * For a mean with this variance, whose sample may have missed rare extremes. One more person could
 * move the mean by `leverage.low` down, or by `leverage.high` up. As in a score interval, each end
 * uses the variance that would hold there: its distance d solves d^2 = z^2 (variance + d leverage).
 */
extern Range mean_interval(double mean, double variance, Range leverage, double confidence);

/* What an effective sample size is worth if its variance was estimated from so few people. */
extern double student_discount(double people);

/* The t with P(|T| <= t) = confidence, for Student's T. */
extern double student_critical_value(double confidence, double freedom);

/* The z with P(|Z| <= z) = confidence, for a standard normal Z. */
extern double normal_critical_value(double confidence);

#endif
